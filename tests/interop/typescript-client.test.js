// The whole job, as the official TypeScript MCP client does it against `zeromind local`.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { screenshot, withPage } from "./support/browser.js";
import { connect, startLocalStack } from "./support/client.js";
import { Home } from "./support/home.js";
import { test } from "./support/test.js";

const NEGOTIATIONS = { initialize: "legacy", "server/discover": { pin: "2026-07-28" } };

const MODULE = `-- Counts the oranges in a square pyramid.
return { count = function(layers) return layers * (layers + 1) * (2 * layers + 1) / 6 end }
`;

for (const [handshake, mode] of Object.entries(NEGOTIATIONS)) {
  test(`the TypeScript client links, publishes, reuses and waits, after ${handshake}`, async (t) => {
    const options = { versionNegotiation: { mode } };
    const home = await Home.create(t);
    const stack = await startLocalStack(home);

    const author = await connect(t, home, stack.url, options);
    const userId = await link(author, home, stack.url);
    const workshop = await enterNewWorld(author, "Workshop");
    await runLuau(author);
    await publishModule(author);

    await author.client.close();
    await stack.stop();
    await startLocalStack(home, stack.url.host);

    const reader = await connect(t, home, stack.url, options);
    assert.equal((await reader.call("auth_status")).user_id, userId);
    await enterNewWorld(reader, "Market");
    await reuseModule(reader, workshop);
    await vote(reader);
    await (mode === "legacy" ? hearOfLongTask : waitForLongTask)(reader);
  });
}

async function link({ call }, home, issuer) {
  const pending = await call("zm_link");
  assert.equal(
    pending.verification_url,
    new URL(`/link?user_code=${pending.user_code}`, issuer).href,
  );
  assert.equal((await call("zm_link_poll")).status, "pending");

  await withPage(home, async (page) => {
    await page.goto(pending.verification_url);
    const code = page.locator("input[name=user_code]");
    const submit = async (text) => {
      await code.fill(text);
      await Promise.all([page.waitForEvent("load"), page.getByRole("button").click()]);
    };
    assert.equal(await code.inputValue(), pending.user_code);
    await screenshot(page, "link-form");

    await submit("0000-0000");
    await screenshot(page, "link-refused");
    assert.equal((await call("zm_link_poll")).status, "pending");

    await submit(pending.user_code);
    await screenshot(page, "link-approved");
  });

  const approved = await call("zm_link_poll");
  assert.equal(approved.status, "approved");
  assert.ok(approved.user_id);
  return approved.user_id;
}

async function enterNewWorld({ call }, name) {
  const world = await call("world_create", { name });
  assert.equal(world.name, name);
  assert.equal((await call("world_connect", { guid: world.guid })).ok, true);
  return world;
}

async function runLuau({ call }) {
  const { result, logs } = await call("execute", { code: 'print("ready") return 6 * 7' });
  assert.equal(result, 42);
  assert.match(JSON.stringify(logs), /ready/);
}

async function publishModule({ call }) {
  await call("write_file", { path: "/source/pyramid/init.luau", content: MODULE });
  const shell = await call("bash", { command: "zm add . && zm commit -m x && zm push" });
  assert.equal(shell.exit_code, 0, shell.stderr);
}

async function findModule(call) {
  const { hits } = await call("zeromind_search", { q: "oranges" });
  assert.equal(hits[0]?.display_name, "pyramid");
  return hits[0];
}

async function reuseModule({ client, call }, origin) {
  const hit = await findModule(call);
  assert.equal(hit.owning_world, origin.guid);

  const script = { code: 'return require("/source/pyramid").count(24)' };
  const tooEarly = await client.callTool({ name: "execute", arguments: script });
  assert.equal(tooEarly.isError, true);

  await call("zeromind_install", { guid: hit.asset_guid });
  assert.equal((await call("execute", script)).result, 4900);
}

async function vote({ call }) {
  const { asset_guid: guid } = await findModule(call);
  const score = async () =>
    (await call("zeromind_inspect", { target: "asset", guid, view: "detail" })).score;
  assert.equal(await score(), 0);
  await call("zeromind_engage", { action: "vote", guid });
  assert.equal(await score(), 1);
}

async function startLongTask(call) {
  const task = await call("execute", { code: "task.wait(2) return 7" });
  assert.equal(task.status, "running");
  return task._meta;
}

async function hearOfLongTask({ call, notified }) {
  const { watcher_id, fire_path } = await startLongTask(call);
  const watcher = await notified("notifications/zeromind/watcher");
  assert.deepEqual([watcher.watcher_id, watcher.state, watcher.result], [watcher_id, "fired", 7]);
  assert.deepEqual(JSON.parse(readFileSync(fire_path)), watcher);
}

/** A stateless client is sent nothing that it did not ask for. */
async function waitForLongTask({ call }) {
  const { watcher_id } = await startLongTask(call);
  const { state, result } = await call("wait", { id: watcher_id });
  assert.deepEqual([state, result], ["fired", 7]);
}
