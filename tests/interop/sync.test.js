// A synced folder, with the programs that people use on it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { claude, env } from "./harnesses/claude.js";
import { startLocalStack } from "./support/client.js";
import { Home } from "./support/home.js";
import { homeWith, turn, writeFiles } from "./support/scenarios.js";
import { test } from "./support/test.js";

const call = async (home, flags, tool, args = {}, variables = {}) =>
  JSON.parse(
    (await home.run("zeromind", ["call", ...flags, tool, JSON.stringify(args)], variables)).stdout,
  );

test("Claude Code edits a synced file with its own tool, and sees that in execute", async (t) => {
  const home = await homeWith(t, claude);
  // The entry does not say --local: the folder's file does.
  await home.run("zeromind", ["install", "claude"]);
  await call(home, ["--local"], "world_create", { name: "kart" });
  writeFiles(home, { "project/speed/init.luau": "return 10\n" });
  await home.run("zeromind", ["sync", "--local", "--world", "kart"]);

  const file_path = home.path("project/speed/init.luau");
  const execute = { tool: "execute", args: { code: "return require('speed')" } };
  const [load, before, sync, after] = claude.steps([
    execute,
    { tool: "world_sync", args: {} },
    execute,
  ]);
  const edit = { name: "Edit", args: { file_path, old_string: "10", new_string: "42" } };
  const steps = [load, before, { name: "Read", args: { file_path } }, edit, sync, after];
  const run = (home, url, prompt) =>
    home.run("claude", ["-p", prompt, "--allowedTools", "mcp__zeromind,Read,Edit"], env(url));
  const { results } = await turn(t, home, { ...claude, run }, steps);
  assert.equal(JSON.parse(results[1]).result, 10);
  assert.deepEqual(JSON.parse(results[4]).to_world, ["speed/init.luau"]);
  assert.equal(JSON.parse(results[5]).result, 42);
});

test("a world goes to a folder, through git, into a second service, and passes its tests", async (t) => {
  const [first, second] = [await Home.create(t), await Home.create(t)];
  const inFirst = ["--local", "--world", "kart"];
  await call(first, ["--local"], "world_create", { name: "kart" });
  const { hits } = await call(first, ["--local"], "zeromind_search", { q: "easing" });
  await call(first, inFirst, "zeromind_install", { guid: hits[0].asset_guid });
  const picture = Buffer.from([0x89, 0, 0xff, 13, 10]);
  const check = "assert(require('../easing.module') and #vfs.read('kart/é.bin') == 5)";
  for (const file of [
    { path: "kart/é.bin", content_b64: picture.toString("base64") },
    { path: "kart/init.test.luau", content: `return { drives = function() ${check} end }` },
  ]) {
    await call(first, inFirst, "write_file", file);
  }
  await first.run("zeromind", ["sync", ...inFirst]);
  await first.run("git", ["add", "."]);
  const author = ["-c", "user.name=test", "-c", "user.email=test@localhost"];
  await first.run("git", [...author, "commit", "-m", "Export the world"]);

  const clone = second.path("clone");
  await second.run("git", ["clone", first.project, clone]);
  const { url } = await startLocalStack(second);
  const service = { ZEROMIND_ISSUER: url.origin };
  const { user_code } = await call(second, [], "zm_link", {}, service);
  const body = JSON.stringify({ user_code });
  const headers = { "content-type": "application/json" };
  await fetch(new URL("/v1/link/approve", url), { method: "POST", headers, body });
  await call(second, [], "world_create", { name: "moved" }, service);
  await second.run("zeromind", ["sync", clone, "--hosted", "--world", "moved"], service);

  const inSecond = (tool, args) => call(second, ["--world", "moved"], tool, args, service);
  const { content_b64 } = await inSecond("read_file", { path: "kart/é.bin" });
  assert.equal(content_b64, picture.toString("base64"));
  assert.match(
    (await inSecond("bash", { command: "zm deps" })).stdout,
    /^\/source\/easing.module /,
  );
  assert.match(readFileSync(`${clone}/zeromind.toml`, "utf8"), /^local = false$/m);
  const { total } = await inSecond("luau_test");

  const junit = second.path("results.xml");
  const { stdout } = await second.run("zeromind", ["test", clone, "--junit", junit]);
  assert.match(stdout, new RegExp(`ok\\. ${total} passed; 0 failed`));
  const count =
    "import sys, xml.etree.ElementTree as E; print(len(E.parse(sys.argv[1]).findall('*/testcase')))";
  assert.equal(Number((await second.run("python3", ["-c", count, junit])).stdout), total);
});
