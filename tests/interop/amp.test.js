import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { amp } from "./harnesses/amp.js";
import { homeWith, writeFiles } from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Amp connects from an empty home", async (t) => {
  const home = await homeWith(t, amp);
  await home.run("zeromind", ["install", "amp", "--local"]);
  assert.deepEqual(await amp.connected(home), { zeromind: 35 });
});

// A new settings.json would hide this file.
test("Amp shares a lived-in settings.jsonc", async (t) => {
  const home = await homeWith(t, amp);
  const notes = fileURLToPath(new URL("support/notes-server.js", import.meta.url));
  writeFiles(home, {
    ".config/amp/settings.jsonc": `// Shared between my machines.
{
\t"amp.showCosts": false,
\t"amp.mcpServers": {
\t\t/* My notes. */
\t\t"notes": ${JSON.stringify({ command: process.execPath, args: [notes, home.path("listed")] })},
\t},
}
`,
  });

  await home.run("zeromind", ["install", "amp", "--local"]);
  assert.deepEqual(await amp.connected(home), { notes: 1, zeromind: 35 });
  await home.run("zeromind", ["uninstall", "amp"]);
  assert.deepEqual(await amp.connected(home), { notes: 1 });
});

test("Amp shows its model AGENT.md", (t) => t.skip("needs Amp's own service"));
