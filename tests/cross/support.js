import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../interop/support/client.js";

export const WINE = process.env.ZEROMIND_EMULATOR;

const quoted = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

/** Connects the official client to the server that the command `words` starts. */
export function connectTo(t, home, words, { env, options } = {}) {
  // `connect` starts whichever `zeromind` comes first on PATH.
  const folder = mkdtempSync(home.path("launcher-"));
  const script = `#!/bin/sh\nexec ${words.map(quoted).join(" ")}\n`;
  writeFileSync(join(folder, "zeromind"), script, { mode: 0o755 });
  const place = {
    project: home.project,
    env: { ...home.env, ...env, PATH: `${folder}:${home.env.PATH}` },
  };
  return connect(t, place, new URL(home.env.ZEROMIND_ISSUER), options);
}

export async function enter({ call }, { guid }) {
  assert.equal((await call("world_connect", { guid })).ok, true);
}

/** Runs Luau in a new world, and gives that world. Under Wine, all tests share one local stack. */
export async function assertRunsLuau(server) {
  const world = await server.call("world_create", { name: `Playground ${randomUUID()}` });
  await enter(server, world);
  const code = 'local sum = 0 for n = 1, 100 do sum += n * n end print("añadido") return sum';
  const { result, logs } = await server.call("execute", { code });
  assert.equal(result, 338_350);
  assert.match(JSON.stringify(logs), /añadido/);
  return world;
}

/** A path with `%VARIABLES%` in it, as Windows expands it and as this machine names that file. */
export async function locate(home, path) {
  const windows = (await home.run(WINE, ["cmd", "/c", "echo", path])).stdout.trim();
  assert.match(windows, /^C:\\users\\/);
  return { windows, unix: join(process.env.ZEROMIND_DRIVE_C, ...windows.split("\\").slice(1)) };
}
