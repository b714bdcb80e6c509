import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { amp } from "./harnesses/amp.js";
import { connect } from "./support/client.js";
import { homeWith, writeFiles } from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Amp connects from an empty home", async (t) => {
  const home = await homeWith(t, amp);
  await home.run("zeromind", ["install", "amp", "--local"]);
  assert.deepEqual(await amp.connected(home), { zeromind: await toolCount(t, home) });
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
  assert.deepEqual(await amp.connected(home), { notes: 1, zeromind: await toolCount(t, home) });
  await home.run("zeromind", ["uninstall", "amp"]);
  assert.deepEqual(await amp.connected(home), { notes: 1 });
});

test("Amp shows its model AGENT.md", (t) => t.skip("needs Amp's own service"));

/** How many tools the binary lists to the official client. */
async function toolCount(t, home) {
  const { client } = await connect(t, home, new URL(home.env.ZEROMIND_ISSUER));
  const { tools } = await client.listTools();
  await client.close();
  assert.ok(tools.length > 0);
  return tools.length;
}
