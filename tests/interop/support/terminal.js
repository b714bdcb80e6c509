// A program's interactive interface, in a tmux server of its own.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { systemProgram } from "./packages.js";
import { assertNothingRunsIn } from "./processes.js";

/** Shorter than a test may take, so that a failure can still show the screen. */
const PATIENCE_MS = 240_000;

/** Starts `program` in the project folder, gives `use` its terminal, and then closes it. */
export async function withTerminal(home, [program, args, env], use) {
  const options = ["-S", home.path("tmux"), "-f", "/dev/null", "-u"];
  const tmux = (...words) => home.run(systemProgram("tmux"), [...options, ...words], env);
  const screen = async () => (await tmux("capture-pane", "-p")).stdout;
  const deadline = Date.now() + PATIENCE_MS;

  /** Gives the first truthy result of `check`, which is shown the screen. */
  async function until(what, check) {
    for (; ; await sleep(500)) {
      const shown = await screen();
      const found = check(shown);
      if (found) return found;
      const mayCome = Date.now() < deadline && !shown.includes("Pane is dead");
      assert.ok(mayCome, `${what} never came. The screen:\n${shown}`);
    }
  }

  const keepLastWords = ["set-option", "-g", "remain-on-exit", "on", ";"];
  await tmux(...keepLastWords, "new-session", "-d", "-x", "160", "-y", "100", program, ...args);
  try {
    return await use({ until });
  } finally {
    await tmux("kill-server");
    // The program may write to its home as it hangs up, so the home must outlast it.
    await assertNothingRunsIn(home.env.HOME);
  }
}
