// Installs zeromind for an editor, and records what the server says to it.

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { packScript } from "../interop/support/fake-binary.js";
import { offerThroughNpm } from "../interop/support/registry.js";

/** Shorter than a test may take, so that a failure can say what it waited for. */
const WAIT_TIMEOUT_MS = 120_000;

/** Gives the first truthy result of `check`. */
export async function until(what, check) {
  for (const deadline = Date.now() + WAIT_TIMEOUT_MS; Date.now() < deadline; await sleep(100)) {
    const found = await check();
    if (found) return found;
  }
  assert.fail(`timed out waiting for ${what}`);
}

/**
 * Runs `zeromind install` with these arguments. The entry stays as it was written, but the program
 * that it names becomes a script that runs the binary and keeps a copy of its output.
 */
export async function installRecorded(t, home, args) {
  await home.run("zeromind", ["install", ...args, "--local"]);
  mkdirSync(home.path("recorded"));
  // `cat` turns the editor's socket into a pipe, which a test can write to as well.
  const script = `to='${home.path("recorded")}'/$$
touch "$to.out" && pwd >"$to.new" && mv "$to.new" "$to.folder"
cat | sh -c 'echo $$ >"$0.pid" && exec "$@"' "$to" '${home.path("bin/zeromind")}' "$@" | tee "$to.out"`;

  if (args.includes("--project")) {
    const version = (await home.run("zeromind", ["--version"])).stdout.split(/\s/)[1];
    await offerThroughNpm(t, home, await packScript(home, script, version));
    // Editors look for `npx` on the PATH of a login shell.
    writeFileSync(home.path(".bash_profile"), `PATH='${home.env.PATH}'\n`);
  } else {
    writeFileSync(home.path(".local/share/zeromind/bin/zeromind"), `#!/bin/sh\n${script}\n`);
  }
}

/** Waits until a server has listed our tools to the editor, and gives its record. */
export function serverWithTools(home) {
  const hasOurTools = ({ result }) => result?.tools?.some(({ name }) => name === "world_connect");
  return until("the server's list of tools", () =>
    records(home).find((record) => record.fromServer().some(hasOurTools)),
  );
}

/** For each start of the server: the folder that it began in, its process and its messages so far. */
export function records(home) {
  const starts = readdirSync(home.path("recorded")).filter((name) => name.endsWith(".folder"));
  return starts.map((name) => {
    const lines = (kind) =>
      home
        .read(`recorded/${Number.parseInt(name, 10)}.${kind}`)
        .split("\n")
        .slice(0, -1);
    return {
      folder: lines("folder")[0],
      pid: () => lines("pid")[0],
      fromServer: () => lines("out").map((line) => JSON.parse(line)),
    };
  });
}
