// The npm packages of the binary under test, as users install and run them.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { text } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Home } from "./support/home.js";
import { assertNothingRunsIn } from "./support/processes.js";
import { offerThroughNpm, ourTarballs } from "./support/registry.js";
import { writeFiles } from "./support/scenarios.js";
import { test } from "./support/test.js";

const NAME = "@origozero/zeromind";

/** A home that has zeromind only through npm, and what `--version` must print there. */
async function npmHome(t) {
  const home = await Home.create(t);
  t.after(() => assertNothingRunsIn(home.env.HOME));
  const { stdout: version } = await home.run("zeromind", ["--version"]);
  rmSync(home.path("bin/zeromind"));
  writeFiles(home, { "project/package.json": "{}" });
  await offerThroughNpm(t, home);
  return { home, version };
}

async function assertServes(home, { command, args, env }) {
  const client = new Client({ name: "interop", version: "1.0.0" });
  const options = { command, args, cwd: home.project, env: { ...home.env, ...env } };
  await client.connect(new StdioClientTransport(options), { timeout: 240_000 });
  try {
    const { content } = await client.callTool({
      name: "world.create",
      arguments: { name: "Yard" },
    });
    assert.equal(JSON.parse(content[0].text).name, "Yard");
  } finally {
    await client.close();
  }
}

/** Runs a program that must end with status 1 and an empty stdout, and gives its complaint. */
async function complaint(home, program, args) {
  const { exited, stdout, stderr } = home.start(program, args);
  assert.deepEqual(await Promise.all([exited, text(stdout)]), [1, ""]);
  return stderr;
}

test("the tarballs install without a registry or scripts", async (t) => {
  const { home, version } = await npmHome(t);
  const [binary, wrapper] = await ourTarballs();
  const tarballs = [`${NAME}-linux-${process.arch}@file:${binary}`, wrapper];
  await home.run("npm", ["install", "--global", "--offline", "--ignore-scripts", ...tarballs]);
  const { stdout } = await home.run(home.path("npm-global/bin/zeromind"), ["--version"]);
  assert.equal(stdout, version);
});

test("a global install puts zeromind in npm's bin folder", async (t) => {
  const { home, version } = await npmHome(t);
  await home.run("npm", ["install", "--global", "--ignore-scripts", NAME]);
  const { stdout } = await home.run(home.path("npm-global/bin/zeromind"), ["--version"]);
  assert.equal(stdout, version);
});

test("after --omit=optional, the launcher names the package and a repair that works", async (t) => {
  const { home, version } = await npmHome(t);
  await home.run("npm", ["install", "--omit=optional", NAME]);
  const message = await complaint(home, "node_modules/.bin/zeromind", ["--version"]);
  assert.ok(message.includes(`${NAME}-linux-${process.arch}, which holds the binary`), message);

  await home.run("npm", message.match(/^ {2}npm (.+)$/m)[1].split(" "));
  assert.equal((await home.run("node_modules/.bin/zeromind", ["--version"])).stdout, version);
});

test("an npx copy without its binary names a repair that works", async (t) => {
  const { home, version } = await npmHome(t);
  const message = await complaint(home, "npx", ["-y", "--omit=optional", NAME, "--version"]);
  const [, folder, args] = message.match(/^Delete (.+), then run:\n {2}npx (.+)$/m);
  assert.ok(folder.startsWith(home.path(".npm/_npx/")), message);

  rmSync(folder, { recursive: true });
  assert.equal((await home.run("npx", [...args.split(" "), "--version"])).stdout, version);
});

test("the entry that a project shares starts the server through npx", async (t) => {
  const { home } = await npmHome(t);
  await home.run("npx", ["-y", NAME, "install", "cursor", "--local", "--project"]);
  const entry = JSON.parse(home.read("project/.cursor/mcp.json")).mcpServers.zeromind;
  assert.equal(entry.command, "npx");
  await assertServes(home, entry);
});

for (const command of ["install cursor", "setup --yes"]) {
  test(`the entry from \`npx … ${command}\` starts once the npx cache is deleted`, async (t) => {
    const { home } = await npmHome(t);
    mkdirSync(home.path(".cursor"));
    await home.run("npx", ["-y", NAME, ...command.split(" "), "--local"]);

    assert.ok(existsSync(home.path(".npm/_npx")));
    for (const path of [".npm", "bin/npx", "bin/node"])
      rmSync(home.path(path), { recursive: true });
    await assertServes(home, JSON.parse(home.read(".cursor/mcp.json")).mcpServers.zeromind);
  });
}
