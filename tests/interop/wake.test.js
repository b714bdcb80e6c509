// A watcher starts a new turn in an interactive harness whose turn has ended.
//
// These drivers also have `interactive(home, modelUrl, prompt)`, which gives `[program, args, env]`.

import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { claude } from "./harnesses/claude.js";
import { codexCodeMode, codexDirect } from "./harnesses/codex.js";
import { opencode } from "./harnesses/opencode.js";
import { startModel } from "./model/endpoint.js";
import { homeWith } from "./support/scenarios.js";
import { withTerminal } from "./support/terminal.js";
import { test } from "./support/test.js";

const WORLD = { name: "Playground" };
const FILE = { path: "/source/bake.txt", content: "The lighting is baked" };
const WATCH = [
  { tool: "world_create", args: WORLD },
  { tool: "world_connect", args: WORLD },
  { tool: "watch", args: { vfs_path: FILE.path, matcher: { exists: true }, poll_ms: 500 } },
];

test("Claude Code wakes with the result of a wait", async (t) => {
  const wait = { tool: "wait", args: (results) => ({ id: watcherIn(results) }) };
  const { woken } = await wakes(t, claude, [...WATCH, wait]);
  assert.match(JSON.stringify(woken.messages), /state\W+fired/);
});

for (const [mode, codex] of Object.entries({ "code mode": codexCodeMode, direct: codexDirect })) {
  test(`Codex wakes by a queued message (${mode})`, async (t) => {
    const { woken, instructions } = await wakes(t, codex, WATCH);
    assertHearsOnlyOurWords(woken, instructions);
  });
}

test("OpenCode wakes by its plugin, in the agent that the user chose", async (t) => {
  const { woken, instructions, screen } = await wakes(t, opencode, WATCH, ["--agent", "plan"]);
  assertHearsOnlyOurWords(woken, instructions);
  assert.doesNotMatch(screen, /Build · /);
  assert.match(screen, /Plan · /);
});

function assertHearsOnlyOurWords(request, instructions) {
  assert.match(instructions, /end your turn/i, "the server did not know that it can wake");
  assert.ok(!JSON.stringify(request).includes(FILE.content), "engine output was sent as a prompt");
}

const watcherIn = (results) => results.join().match(/wat_[A-Za-z0-9]+/)?.[0];

/** Gives the request that began the new turn, what `watch` had advised, and the last screen. */
async function wakes(t, harness, calls, flags = []) {
  const home = await homeWith(t, harness);
  const waker = harness === opencode ? ["--hooks"] : [];
  await home.run("zeromind", ["install", harness.name, "--local", ...waker]);
  const steps = harness.steps(calls);
  const { url, requests } = await startModel(t, harness.dialect, steps);
  const [program, args, env] = harness.interactive(home, url, "Tell me when the bake is over.");
  const turnsOn = (screen) => screen.split("Done.").length - 1;

  return withTerminal(home, [program, [...flags, ...args], env], async ({ until }) => {
    const first = await until("the end of the first turn", (shown) => turnsOn(shown) && shown);
    const last = requests.find((body) => harness.dialect.results(body).length === steps.length);
    const results = harness.dialect.results(last);
    const watcher = watcherIn(results);
    assert.ok(watcher, `no watcher started:\n${results.join("\n")}\n${first}`);
    // Every later request repeats the first turn's mentions of the watcher.
    const mentions = (body) => JSON.stringify(body).split(watcher).length;
    const wakeUp = () => requests.find((body) => mentions(body) > mentions(last));
    assert.equal(wakeUp(), undefined, "the harness woke before the watcher fired");

    await writeFromAnotherWindow(home);

    const woken = await until("a request that names the watcher", wakeUp);
    const screen = await until("the end of the new turn", (shown) => turnsOn(shown) > 1 && shown);
    const [instructions] = results.join().match(/"wake_instructions":.*/);
    return { woken, instructions, screen };
  });
}

async function writeFromAnotherWindow(home) {
  const client = new Client({ name: "interop", version: "1.0.0" });
  const server = { command: "zeromind", args: ["serve", "--local"], env: home.env };
  try {
    await client.connect(new StdioClientTransport(server));
    for (const [name, args] of Object.entries({ world_connect: WORLD, write_file: FILE })) {
      const { isError, content } = await client.callTool({ name, arguments: args });
      assert.ok(!isError, content[0].text);
    }
  } finally {
    await client.close();
  }
}
