import { codexCodeMode, codexDirect } from "./harnesses/codex.js";
import { runsLuauAfterSetup } from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Codex runs Luau after setup, in code mode", (t) => runsLuauAfterSetup(t, codexCodeMode));

test("Codex runs Luau after setup, by direct calls", (t) => runsLuauAfterSetup(t, codexDirect));
