// Packing a release's archives, and a user's step from one release to the next.

import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { packScript, TARGETS, writeArchives } from "./support/fake-binary.js";
import { Home } from "./support/home.js";
import { CHECKOUT, offerThroughNpm, pack, packedFile } from "./support/registry.js";
import { writeFiles } from "./support/scenarios.js";
import { test } from "./support/test.js";

const NAME = "@origozero/zeromind";

test("each platform gets its own binary, at the version of ours", async (t) => {
  const home = await Home.create(t);
  const spare = "x86_64-unknown-linux-gnu";
  const tarballs = await pack(await writeArchives(home, [spare, ...Object.values(TARGETS)]));
  const wrapper = JSON.parse(await packedFile(tarballs.at(-1), "package.json"));
  const { stdout } = await home.run("zeromind", ["--version"]);
  assert.equal(wrapper.version, stdout.match(/\d\S+/)[0]);
  assert.deepEqual([wrapper.name, wrapper.scripts], [NAME, undefined]);
  assert.equal(tarballs.length, Object.keys(TARGETS).length + 1);

  await offerThroughNpm(t, home, tarballs);
  for (const platform of Object.keys(TARGETS)) {
    const [os, cpu] = platform.split("-");
    await home.run("npm", ["install", "--prefix", platform, `--os=${os}`, `--cpu=${cpu}`, NAME]);
    const installed = `project/${platform}/node_modules/${NAME}-${platform}`;
    assert.equal(home.read(`${installed}/THIRD-PARTY-NOTICES`), "Notices");
    const binary = home.read(`${installed}/bin/zeromind${os === "win32" ? ".exe" : ""}`);
    assert.equal(binary, TARGETS[platform]);
    const { name, version } = JSON.parse(home.read(`${installed}/package.json`));
    assert.deepEqual([name, version], [NAME, `${wrapper.version}-${platform}`]);
  }
});

test("a release with a missing or broken archive packs nothing", async (t) => {
  const home = await Home.create(t);
  const args = await writeArchives(home, Object.values(TARGETS));
  const zip = `dist files/zeromind-${TARGETS["win32-x64"]}.zip`;
  writeFiles(home, { [zip]: "cut off" });
  await assert.rejects(pack(args), { code: 1, stdout: "", stderr: /windows-msvc\.zip/ });
  rmSync(home.path(zip));
  await assert.rejects(pack(args), { code: 1, stdout: "", stderr: /has no .+windows-msvc\.zip/ });
  assert.ok(!existsSync(home.path("out")));
});

test("the packer explains wrong arguments", async (t) => {
  const home = await Home.create(t);
  const out = ["--out", home.path("out")];
  for (const args of [[], out, ["--binary", "a", "--archives", "b", ...out]]) {
    await assert.rejects(pack(args), { code: 1, stderr: /--binary PATH --out DIR/ });
  }
  await assert.rejects(pack(["--binary", home.project, ...out]), { stderr: /is not a file/ });
});

test("the documented command gets past an older release in the npx cache", async (t) => {
  const home = await Home.create(t);
  const manual = readFileSync(join(CHECKOUT, "docs/installing.md"), "utf8");
  const documented = manual.match(/^npx (.+) setup$/m)[1].split(" ");
  const printed = async (args) => (await home.run("npx", args)).stdout;

  const registry = await offerThroughNpm(t, home, await packScript(home, "echo old", "1.0.0"));
  assert.equal(await printed(["-y", NAME]), "old\n");
  assert.equal(await printed(documented), "old\n");
  await registry.publish(await packScript(home, "echo new", "1.1.0"));
  assert.equal(await printed(documented), "new\n");
});
