import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { claude } from "./harnesses/claude.js";
import { grok } from "./harnesses/grok.js";
import { assertNothingRunsIn } from "./support/processes.js";
import {
  connectsFromEmptyHome,
  connectsWhenMoved,
  homeWith,
  sharesLivedInConfig,
  turn,
  writeFiles,
} from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Grok Build connects from an empty home", (t) => connectsFromEmptyHome(t, grok));

test("Grok Build shares a lived-in config", (t) => sharesLivedInConfig(t, grok));

test("Grok Build connects from a moved folder", (t) => connectsWhenMoved(t, grok, "GROK_HOME"));

// Grok runs the hooks in Claude Code's settings, and shows its model none of what they print.
test("Grok Build leaves a watcher's notice for Claude Code", async (t) => {
  const home = await homeWith(t, grok);
  home.addToPath(claude.install());
  const ownHook = { hooks: [{ type: "command", command: `touch ${home.path("prompted")}` }] };
  writeFiles(home, {
    ".claude/settings.json": JSON.stringify({ hooks: { UserPromptSubmit: [ownHook] } }),
  });
  await home.run("zeromind", ["install", "claude", "--local", "--hooks", "--global"]);

  const calls = [
    { tool: "world_create", args: { name: "Playground" } },
    { tool: "world_connect", args: { name: "Playground" } },
    { tool: "watch", args: { vfs_path: "/source/bake.txt", matcher: { exists: true } } },
  ];
  const { results } = await turn(t, home, claude, claude.steps(calls));
  const [watcher] = results.at(-1).match(/wat_\w+/);
  // The watcher ends with its server, and nobody has been told.
  await assertNothingRunsIn(home.env.HOME);
  rmSync(home.path("prompted"));

  await turn(t, home, grok, []);
  assert.ok(existsSync(home.path("prompted")), "Grok did not run Claude Code's hooks");

  const { shown } = await turn(t, home, claude, []);
  assert.ok(shown.includes(watcher), "the notice was lost");
});
