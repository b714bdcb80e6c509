// A file keeps its ACL, its mount and its owner. Making the last two takes root.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { Home } from "./support/home.js";
import { systemProgram } from "./support/packages.js";
import { writeFiles } from "./support/scenarios.js";
import { test } from "./support/test.js";

const CONFIG = ".codex/config.toml";
const NOBODY = "65534";

test("a config keeps its ACL, and takes none from its folder", async (t) => {
  const [setfacl, getfacl] = ["setfacl", "getfacl"].map((name) => systemProgram(name, "acl"));
  for (const [target, rule] of [
    [CONFIG, `g::-,u:${NOBODY}:rw`],
    [".codex", `d:u:${NOBODY}:rw`],
  ]) {
    const home = await Home.create(t);
    writeFiles(home, { [CONFIG]: "# mine\n" });
    await home.run(setfacl, ["-m", rule, home.path(target)]);
    const acl = async () => (await home.run(getfacl, [home.path(CONFIG)])).stdout;
    const before = await acl();
    await home.run("zeromind", ["install", "codex"]);
    assert.match(home.read(CONFIG), /ZEROMIND_IDE_NAME/);
    assert.equal(await acl(), before);
  }
});

test("a config that is mounted as one file is edited", async (t) => {
  const home = await Home.create(t);
  const mayMount = (await home.start("unshare", ["--mount", "true"]).exited) === 0;
  if (!mayMount) return t.skip("this user may not mount");
  writeFiles(home, { [CONFIG]: "", mounted: "# mine\n" });
  const mounted = (command) =>
    home.run("unshare", [
      "--mount",
      "sh",
      "-c",
      `mount --bind ~/mounted ~/${CONFIG} && ${command}`,
    ]);
  await mounted("zeromind install codex");
  assert.match(home.read("mounted"), /ZEROMIND_IDE_NAME/);
  await mounted("zeromind uninstall codex");
  assert.equal(home.read("mounted"), "# mine\n");
});

test("root leaves nothing in a user's home that is not that user's", async (t) => {
  if (process.getuid() !== 0) return t.skip("this takes root");
  const home = await Home.create(t);
  writeFileSync(home.path("event"), '{"hook_event_name":"SessionStart","session_id":"s"}');
  await home.run("chown", ["-R", "--no-dereference", `${NOBODY}:${NOBODY}`, home.path("")]);
  const call = (tool, json) => home.run("zeromind", ["call", "--local", tool, json]);
  await home.run("zeromind", ["setup", "--yes", "--local", "--hooks", "--harness", "claude,kilo"]);
  await call("world_create", '{"name":"a"}');
  await call("world_connect", '{"name":"a"}');
  await call("execute", '{"code":"task.wait(1.1)"}');
  await home.run("sh", ["-c", "zeromind hook session-start --local < ~/event"]);
  const { stdout } = await home.run("find", [home.path(""), "!", "-uid", NOBODY]);
  assert.equal(stdout, "");
});
