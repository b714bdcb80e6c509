import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { command, kilo } from "./harnesses/kilo.js";
import { startModel } from "./model/endpoint.js";
import { connectsFromEmptyHome, homeWith, sharesLivedInConfig } from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Kilo connects from an empty home", (t) => connectsFromEmptyHome(t, kilo));

test("Kilo shares a lived-in config", (t) => sharesLivedInConfig(t, kilo));

test("Kilo still asks before a shell command after an install", async (t) => {
  const home = await homeWith(t, kilo);
  await home.run("zeromind", ["install", "kilo", "--local"]);
  await assert.rejects(askForShellCommand(t, home), /permission requested: bash/);
  assert.ok(!existsSync(home.path("project/ran")), "the command ran unasked");
  assert.doesNotMatch(home.read(".config/kilo/kilo.jsonc"), /permission/);
});

// Kilo takes a config without the marker for an older release's, which never asked.
test("Kilo would stop asking without the marker that the install leaves", async (t) => {
  const home = await homeWith(t, kilo);
  await home.run("zeromind", ["install", "kilo", "--local"]);
  rmSync(home.path(".config/kilo/.bash-permission-migrated"));
  await askForShellCommand(t, home);
  assert.ok(existsSync(home.path("project/ran")));
});

/** A turn without `--auto`, which fails if Kilo would have had to ask. */
async function askForShellCommand(t, home) {
  const args = { command: `node -e 'fs.writeFileSync("ran", "")'`, description: "Writes a file" };
  const { url } = await startModel(t, kilo.dialect, [{ name: "bash", args }]);
  await home.run(...command(url, "Write a file."));
}
