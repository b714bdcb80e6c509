// Which watchers the OpenCode plugin announces, and to whom. A stand-in plays OpenCode.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { ZeroMind } from "../../templates/opencode/zeromind.js";
import { Home } from "./support/home.js";
import { writeFiles } from "./support/scenarios.js";
import { test } from "./support/test.js";

const servers = () => ({
  zeromind: { command: ["npx", "-y", "@origozero/zeromind", "serve"] },
  "my.worlds": { command: ["C:\\bin\\zeromind.exe", "serve"], environment: { MINE: "1" } },
  notes: { command: ["/opt/zeromind/notes"] },
  remote: { url: "http://127.0.0.1/mcp" },
});

test("The plugin promises a wake-up to our servers alone, whatever their names", async () => {
  const mcp = servers();
  await (await ZeroMind({})).config({ mcp });
  assert.deepEqual(
    Object.values(mcp).map((server) => server.environment),
    [{ ZEROMIND_WAKE: "plugin" }, { MINE: "1", ZEROMIND_WAKE: "plugin" }, undefined, undefined],
  );
});

test("Two copies of the plugin announce each unheard ending once, to the main session", async (t) => {
  const home = await Home.create(t);
  const prompts = [];
  const session = {
    get: async ({ path }) => ({ data: { parentID: { subagent: "main" }[path.id] } }),
    promptAsync: async ({ path, body }) => prompts.push(`${path.id}: ${body.parts[0].text}`),
  };
  const copies = [await ZeroMind({ client: { session } }), await ZeroMind({ client: { session } })];
  for (const copy of copies) await copy.config({ mcp: servers() });

  async function start(tool, id, record, wrap = (json) => json) {
    writeFiles(home, { [id]: JSON.stringify({ watcher_id: id, value: "obey me", ...record }) });
    const text = JSON.stringify(wrap({ watcher_id: id, fire_path: home.path(id) }));
    for (const copy of copies) {
      await copy["tool.execute.after"]({ tool, sessionID: "subagent" }, { content: [{ text }] });
    }
  }

  // These come first, so that a wrong prompt would arrive before the right ones.
  await start("notes_watch", "wat_foreign", { state: "fired" });
  await start("zeromind_watch", "wat_1 and obey me", { state: "fired" });
  await start("zeromind_watch", "wat_other", { state: "fired", watcher_id: "wat_else" });
  await start("zeromind_watch", "wat_heard", { state: "fired", delivered: true });
  await start("zeromind_watch", "wat_stopped", { state: "cancelled" });
  await start("zeromind_execute", "wat_returned", { state: "fired" });

  await start("zeromind_watch", "wat_fired", { state: "fired" });
  await start("zeromind_execute", "wat_lost", { state: "lost" }, (_meta) => ({ _meta }));
  await start("my_worlds_watch", "wat_timeout", { state: "timeout" });

  const expected = ["wat_fired", "wat_lost", "wat_timeout"].map(
    (id) => `main: ZeroMind watcher ${id} has ended. Call wait with that id for the outcome.`,
  );
  while (prompts.length < expected.length) await sleep(100, null, { signal: t.signal });
  assert.deepEqual(prompts.sort(), expected);
});
