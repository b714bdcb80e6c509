import assert from "node:assert/strict";
import { qoder } from "./harnesses/qoder.js";
import { homeWith, MOVED, NOTES_SERVER, writeFiles } from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Qoder connects from an empty home", async (t) => {
  await assertInstallAdds(await homeWith(t, qoder));
});

test("Qoder shares a lived-in config", async (t) => {
  const home = await homeWith(t, qoder);
  const notes = { command: process.execPath, args: [NOTES_SERVER, home.path("listed")] };
  writeFiles(home, {
    ".qoder/settings.json": `{
  // Shared between my machines.
  "mcpServers": {
    "notes": ${JSON.stringify(notes)} /* my own */
  }
}
`,
  });
  await assertInstallAdds(home, ["notes"]);

  await home.run("zeromind", ["uninstall", "qoder"]);
  assert.deepEqual(await qoder.connected(home), ["notes"]);
  assert.ok(!(await qoder.skills(home)).includes("zeromind"), "the skill outlived uninstall");
});

test("Qoder connects from a moved folder", async (t) => {
  const home = await homeWith(t, qoder);
  home.env.QODER_CONFIG_DIR = home.path(MOVED);
  await assertInstallAdds(home);
});

test("Qoder shows its model the skill", (t) => t.skip("needs a Qoder account"));

async function assertInstallAdds(home, usersServers = []) {
  await home.run("zeromind", ["install", "qoder", "--local"]);
  assert.deepEqual(await qoder.connected(home), [...usersServers, "zeromind"]);
  assert.ok((await qoder.skills(home)).includes("zeromind"), "Qoder did not find the skill");
}
