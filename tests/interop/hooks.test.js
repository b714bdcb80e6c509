// Our hooks in the real harnesses: written by `install --hooks`, brought by the bundle, and both.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { claude, env } from "./harnesses/claude.js";
import { codexDirect } from "./harnesses/codex.js";
import { gemini } from "./harnesses/gemini.js";
import { startModel } from "./model/endpoint.js";
import { copyRepository, installBundle } from "./support/bundles.js";
import { homeWith, writeFiles } from "./support/scenarios.js";
import { test } from "./support/test.js";

/** Claude Code with no tool allowed beforehand. */
const cautiousClaude = {
  ...claude,
  run: (home, modelUrl, prompt) =>
    home.run("claude", ["-p", prompt, "--permission-mode", "manual"], env(modelUrl)),
};

const trustingCodex = {
  ...codexDirect,
  async run(home, ...rest) {
    await trustHooks(home);
    return codexDirect.run(home, ...rest);
  },
};

/** What the model is shown once for each server, and once for each copy of the onboarding. */
const HARNESSES = [
  [cautiousClaude, /mcp__\w+__world_connect/g, /- (zeromind:)?zeromind: Build/g],
  [trustingCodex, /"name":"world_connect"/g, /\/zeromind\/SKILL\.md/g],
  [gemini, /"name":"mcp_\w+_world_connect"/g, /The `zeromind` MCP server searches/g],
];
const CONTEXT = /For such work use its MCP tools/g;

for (const [harness, server, onboarding] of HARNESSES) {
  const { name } = harness;

  /** Runs a session, and counts what its first request holds. */
  async function session(t, home) {
    const { url, requests } = await startModel(t, harness.dialect, []);
    await harness.run(home, url, "Hello.");
    const shown = JSON.stringify(requests[0]);
    const count = (pattern) => shown.match(pattern)?.length ?? 0;
    return { servers: count(server), onboardings: count(onboarding), contexts: count(CONTEXT) };
  }
  const ONCE = { servers: 1, onboardings: 1, contexts: 1 };

  test(`${name}: a direct install gives the context, and yields to the bundle`, async (t) => {
    const home = await prepare(t, harness);
    await direct(home, name);
    assert.equal((await session(t, home)).contexts, 1);

    await bundle(home, name);
    // The harness has read its servers and skills before the bundle's hook can withdraw any.
    assert.equal((await session(t, home)).contexts, 1);
    assert.deepEqual(await session(t, home), ONCE);
  });

  test(`${name}: the bundle gives the context, and a direct install adds nothing`, async (t) => {
    const home = await prepare(t, harness);
    await bundle(home, name);
    assert.deepEqual(await session(t, home), ONCE);

    await direct(home, name);
    assert.deepEqual(await session(t, home), ONCE);
  });
}

for (const [source, server, install] of [
  ["install --hooks", "zeromind", direct],
  ["the bundle", "plugin_zeromind_zeromind", bundle],
]) {
  test(`claude: with ${source}, only read-only calls run unasked`, async (t) => {
    const home = await prepare(t, claude);
    await install(home, "claude");
    const calls = claude.steps([
      { tool: "zeromind_help", args: { topic: "library" } },
      { tool: "world_delete", args: { name: "Precious" } },
    ]);
    const steps = [
      ...JSON.parse(JSON.stringify(calls).replaceAll("mcp__zeromind", `mcp__${server}`)),
      { name: "Bash", args: { command: '"$ZEROMIND_RUNNER" status' } },
      { name: "Bash", args: { command: '"$ZEROMIND_RUNNER" unlink' } },
    ];
    const { url, requests } = await startModel(t, claude.dialect, steps);
    await cautiousClaude.run(home, url, "Tidy up.");

    const [, help, deletion, status, unlink] = claude.dialect.results(requests.at(-1));
    assert.match(help, /The library/);
    assert.match(deletion, /haven't granted/);
    assert.match(status, /not linked/i);
    assert.match(unlink, /can't be checked before it runs/);
  });
}

/** An entry that names its own service would stay. Sessions still get the home's loopback one. */
function direct(home, name) {
  return home.run("zeromind", ["install", name, "--hooks"], { ZEROMIND_ISSUER: undefined });
}

function bundle(home, name) {
  return installBundle[name](home, copyRepository(home));
}

/** bundles.test.js tests the real npx. Here it would only make each session slower. */
async function prepare(t, harness) {
  const home = await homeWith(t, harness);
  writeFileSync(home.path("bin/npx"), '#!/bin/sh\nshift 2\nexec zeromind "$@"\n', { mode: 0o755 });
  // Otherwise the turn begins without a server that a busy machine is slow to start.
  if (harness.name === "codex") {
    writeFiles(home, { ".codex/config.toml": "mcp_optional_startup_grace_ms = 60000\n" });
  }
  return home;
}

/** Does what a user does in Codex's `/hooks`. Until then it skips them. */
async function trustHooks(home) {
  const options = { cwd: home.project, env: home.env, stdio: ["pipe", "pipe", "ignore"] };
  const codex = spawn("codex", ["app-server"], options);
  const exited = once(codex, "exit");
  const lines = createInterface(codex.stdout)[Symbol.asyncIterator]();

  async function ask(method, params) {
    codex.stdin.write(`${JSON.stringify({ id: method, method, params })}\n`);
    for (;;) {
      const { id, result, error } = JSON.parse((await lines.next()).value);
      assert.ifError(error);
      if (id === method) return result;
    }
  }

  try {
    await ask("initialize", { clientInfo: { name: "interop", version: "1.0.0" } });
    const [{ hooks, warnings }] = (await ask("hooks/list", { cwds: [home.project] })).data;
    assert.deepEqual(warnings, []);
    const trusted = hooks.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]);
    const value = Object.fromEntries(trusted);
    await ask("config/value/write", { keyPath: "hooks.state", value, mergeStrategy: "upsert" });
  } finally {
    codex.stdin.end();
    await exited;
  }
}
