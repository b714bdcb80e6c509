// The MCP server of a build for another system, driven by the official client.

import assert from "node:assert/strict";
import { connect, startLocalStack } from "../interop/support/client.js";
import { Home } from "../interop/support/home.js";
import { test } from "../interop/support/test.js";
import { assertRunsLuau, connectTo, enter } from "./support.js";

const SERVE_LOCAL = [process.env.ZEROMIND_BIN, "serve", "--local"];

/** Wine sets APPDATA itself, to one folder for all tests. */
async function homeWithOwnConfig(t) {
  const home = await Home.create(t);
  // Windows takes a path for absolute only with a drive, and Wine has this machine's root on Z.
  const drive = process.env.ZEROMIND_DRIVE_C ? "Z:" : "";
  home.env.ZEROMIND_CONFIG_DIR = drive + home.path("config");
  return home;
}

for (const mode of ["legacy", { pin: "2026-07-28" }]) {
  test(`it lists its tools and runs Luau, on the ${mode.pin ?? mode} protocol`, async (t) => {
    const options = { versionNegotiation: { mode } };
    const server = await connectTo(t, await homeWithOwnConfig(t), SERVE_LOCAL, { options });
    const names = (await server.client.listTools()).tools.map(({ name }) => name);
    for (const name of ["auth_status", "execute", "zeromind_search"]) {
      assert.ok(names.includes(name), `${name} is not among ${names}`);
    }
    await assertRunsLuau(server);
  });
}

test("it outlives a Luau error, and keeps a world's files for the next process", async (t) => {
  const home = await homeWithOwnConfig(t);
  const first = await connectTo(t, home, SERVE_LOCAL);
  const world = await assertRunsLuau(first);

  // Luau raises errors as C++ exceptions, which each system unwinds in its own way.
  const failing = { name: "execute", arguments: { code: 'error("on purpose")' } };
  const { isError, content } = await first.client.callTool(failing);
  assert.equal(isError, true);
  assert.match(content[0].text, /on purpose/);

  await first.call("write_file", { path: "/source/answer/init.luau", content: "return 6 * 7\n" });
  await first.client.close();

  const second = await connectTo(t, home, SERVE_LOCAL);
  await enter(second, world);
  const code = 'return require("/source/answer")';
  assert.equal((await second.call("execute", { code })).result, 42);
  const shell = await second.call("bash", { command: "cd /source && cat answer/* | tr 6 8" });
  assert.equal(shell.stdout, "return 8 * 7\n", shell.stderr);
});

test("two servers of one install each get their own answers, and one outlives the other", async (t) => {
  const home = await homeWithOwnConfig(t);
  const { url } = await startLocalStack(home);
  const first = await connect(t, home, url);
  await link(first, url);
  const world = await assertRunsLuau(first);
  const second = await connect(t, home, url);
  await enter(second, world);

  await Promise.all([assertOwnAnswers(first, "first"), assertOwnAnswers(second, "second")]);

  await first.client.close();
  await assertOwnAnswers(second, "alone");
});

async function link({ call }, issuer) {
  const { user_code } = await call("zm_link");
  const form = { method: "POST", body: new URLSearchParams({ user_code }) };
  assert.equal((await fetch(new URL("/v1/link/approve", issuer), form)).status, 200);
  assert.equal((await call("zm_link_poll")).status, "approved");
}

async function assertOwnAnswers({ call }, label) {
  for (let round = 1; round <= 10; round++) {
    const { result } = await call("execute", { code: `return "${label} " .. ${round}` });
    assert.equal(result, `${label} ${round}`);
  }
}
