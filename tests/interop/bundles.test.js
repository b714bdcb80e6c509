// Each harness installs its bundle from a copy of the repository, and starts the server by npx.

import assert from "node:assert/strict";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { claude } from "./harnesses/claude.js";
import { codexCodeMode } from "./harnesses/codex.js";
import { gemini } from "./harnesses/gemini.js";
import { startModel } from "./model/endpoint.js";
import { copyRepository, GEMINI_ENV, installBundle } from "./support/bundles.js";
import { connect, startLocalStack } from "./support/client.js";
import { Home } from "./support/home.js";
import { CHECKOUT, offerThroughNpm, ourTarballs, packedFile } from "./support/registry.js";
import { homeWith, skillDescription, writeFiles } from "./support/scenarios.js";
import { test } from "./support/test.js";

const CALLS = [
  { tool: "world_create", args: { name: "Bundled" } },
  { tool: "world_connect", args: { name: "Bundled" } },
  { tool: "execute", args: { code: "return 1234 * 5678" } },
];

test("the bundles match their sources, and the check notices when they do not", async (t) => {
  const home = await Home.create(t);
  const generate = join(copyRepository(home), "templates/plugins/generate.js");
  const check = () => home.run("node", [generate, "--check"]);
  await check();

  const bumped = home.read("repository/Cargo.toml").replace(/^version = .+/m, 'version = "99.0.0"');
  writeFiles(home, { "repository/Cargo.toml": bumped });
  await assert.rejects(check(), /server\.json is out of date/);
  await home.run("node", [generate]);
  await check();
  assert.match(home.read("repository/gemini-extension.json"), /zeromind@99\.0\.0/);
});

test("server.json names the npm package that claims it", async () => {
  const server = JSON.parse(readFileSync(join(CHECKOUT, "server.json")));
  const wrapper = JSON.parse(await packedFile((await ourTarballs()).at(-1), "package.json"));
  assert.equal(server.name, wrapper.mcpName);
  assert.equal(server.packages[0].identifier, wrapper.name);
  assert.equal(server.packages[0].version, wrapper.version);
  assert.ok(server.description.length <= 100, "the MCP registry takes 100 characters at most");
});

test("Claude Code validates its plugin, installs it and connects", async (t) => {
  const { home, repository } = await prepare(t, claude);
  // Given the whole repository, it would take Gemini CLI's hooks for its own.
  for (const path of [".claude-plugin/marketplace.json", "templates/plugins/claude"]) {
    await home.run("claude", ["plugin", "validate", "--strict", join(repository, path)]);
  }
  await installBundle.claude(home, repository);

  const server = "mcp__plugin_zeromind_zeromind";
  const settings = JSON.parse(home.read(".claude/settings.json"));
  settings.permissions = { allow: [server] };
  writeFiles(home, { ".claude/settings.json": JSON.stringify(settings) });
  const steps = JSON.parse(JSON.stringify(claude.steps(CALLS)).replaceAll("mcp__zeromind", server));

  const shown = await runLuau(t, home, claude, steps);
  for (const name of ["zeromind", "zeromind-library"]) {
    const skill = home.read(`repository/templates/plugins/claude/skills/${name}/SKILL.md`);
    assert.ok(shown.includes(skillDescription(skill)), `the model was not shown ${name}`);
  }
});

test("Codex installs its plugin and connects", async (t) => {
  const { home, repository } = await prepare(t, codexCodeMode);
  await installBundle.codex(home, repository);

  // Otherwise the turn begins before npx has started the server.
  const config = `mcp_optional_startup_grace_ms = 120000\n${home.read(".codex/config.toml")}`;
  writeFiles(home, { ".codex/config.toml": config });
  appendFileSync(
    home.path(".codex/config.toml"),
    '[plugins."zeromind@zeromind".mcp_servers.zeromind]\ndefault_tools_approval_mode = "approve"\n',
  );

  const shown = await runLuau(t, home, codexCodeMode);
  assert.match(shown, /\/zeromind\/SKILL\.md/);
  assert.match(shown, /\/zeromind-library\/SKILL\.md/);
});

test("Gemini CLI validates its extension, installs it and connects", async (t) => {
  const { home, repository } = await prepare(t, gemini);
  await home.run("gemini", ["extensions", "validate", repository], GEMINI_ENV);
  await installBundle.gemini(home, repository);

  const shown = await runLuau(t, home, gemini);
  const rule = home.read("repository/templates/onboarding/rule.md").trim();
  assert.ok(shown.includes(JSON.stringify(rule).slice(1, -1)), "the model was not shown the rule");
});

/** A home with the harness, the repository, our npm package on offer, and a linked local stack. */
async function prepare(t, harness) {
  const home = await homeWith(t, harness);
  await offerThroughNpm(t, home);
  const { url } = await startLocalStack(home);
  home.env.ZEROMIND_ISSUER = url.origin;

  const { client, call } = await connect(t, home, url);
  const { user_code } = await call("zm_link");
  await fetch(new URL("/v1/link/approve", url), {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ user_code }),
  });
  assert.equal((await call("zm_link_poll")).status, "approved");
  await client.close();
  return { home, repository: copyRepository(home) };
}

/** Gives the first request to the model, as JSON. */
async function runLuau(t, home, harness, steps = harness.steps(CALLS)) {
  const { url, requests } = await startModel(t, harness.dialect, steps);
  await harness.run(home, url, "Multiply two numbers in a new world.");
  const results = harness.dialect.results(requests.at(-1));
  assert.match(results.at(-1), /"result":\s*7006652/, results.join("\n"));
  return JSON.stringify(requests[0]);
}
