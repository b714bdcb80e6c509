import { test as nodeTest } from "node:test";

/** Ends a test that hangs. Far above what any test needs, even on an overloaded machine. */
const TIMEOUT_MS = 300_000;

export const test = (name, body) => nodeTest(name, { timeout: TIMEOUT_MS }, body);
