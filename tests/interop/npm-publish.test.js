// The publish script against a real registry, and each package manager on what it has published.

import assert from "node:assert/strict";
import { renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { wrapperManifest } from "../../npm-wrapper/manifests.mjs";
import { packScript, TARGETS, writeArchives } from "./support/fake-binary.js";
import { Home } from "./support/home.js";
import { homeWithoutZeromind } from "./support/installed.js";
import { listen } from "./support/loopback.js";
import { condaProgram, npmProgram } from "./support/packages.js";
import { CHECKOUT, pack, useRegistry } from "./support/registry.js";
import { writeFiles } from "./support/scenarios.js";
import { test } from "./support/test.js";
import { startVerdaccio } from "./support/verdaccio.js";

const { name: NAME, version: VERSION } = wrapperManifest();
const BINARIES = Object.keys(TARGETS).map((platform) => `${VERSION}-${platform}`);
const OLDER = "0.0.1";
const SETUP = ["setup", "--yes", "--local", "--harness", "cursor"];

/** Each fetches the package from the registry at `url` as its users would, and runs `setup`. */
const PACKAGE_MANAGERS = {
  npx: (home) => home.run("npx", ["-y", NAME, ...SETUP]),
  "pnpm dlx": (home) => home.run(npmProgram("pnpm@10.34.11", "pnpm"), ["dlx", NAME, ...SETUP]),
  "Yarn 1": async (home, url) => {
    const yarn = npmProgram("yarn@1.22.22", "yarn");
    writeFiles(home, { "project/package.json": "{}" });
    await home.run(yarn, ["add", "--registry", url, NAME]);
    await home.run(yarn, ["run", "zeromind", ...SETUP]);
  },
  "Yarn 4": (home, url) =>
    home.run(npmProgram("@yarnpkg/cli-dist@4.18.1", "yarn"), ["dlx", NAME, ...SETUP], {
      YARN_NPM_REGISTRY_SERVER: url,
      YARN_UNSAFE_HTTP_WHITELIST: "127.0.0.1",
      YARN_ENABLE_TELEMETRY: "0",
      // Yarn otherwise refuses a version that is less than a day old.
      YARN_NPM_MINIMAL_AGE_GATE: "0",
    }),
  Bun: (home) => home.run(condaProgram("bun=1.3.11", "bun"), ["x", NAME, ...SETUP]),
};

const runScript = (home, args, { checkout = CHECKOUT, env } = {}) =>
  home.run("node", [join(checkout, "npm-wrapper/publish.mjs"), ...args], env);
const publishing = (home) => ["--from", home.path("out")];

/** Neither the check nor publishing may succeed, and both must give this reason. */
async function assertRefused(home, reason, options) {
  for (const args of [["--check"], publishing(home)]) {
    await assert.rejects(runScript(home, args, options), reason);
  }
}

/** Packs all the tarballs, with stand-ins for the binaries. Gives their paths. */
const packRelease = async (home) => pack(await writeArchives(home, Object.values(TARGETS)));

/** Publishes another program under our name, as the earlier TypeScript package is. */
async function publishForeign(home, version, tag = "latest") {
  writeFiles(home, { "foreign/package.json": JSON.stringify({ name: NAME, version }) });
  await home.run("npm", ["publish", "--tag", tag, home.path("foreign")]);
}

const listing = async (url) => (await fetch(`${url}/${NAME}`)).json();
const versions = async (url) => Object.keys((await listing(url)).versions);

test("a release goes through a real registry", async (t) => {
  const { url, home } = await startVerdaccio(t);
  await publishForeign(home, OLDER);
  const tarballs = await packRelease(home);
  // This machine's stand-in gives way to the binary under test, stripped to upload sooner.
  await home.run("strip", ["-o", home.path("zeromind"), process.env.ZEROMIND_BIN]);
  await pack(["--binary", home.path("zeromind"), "--out", home.path("out")]);
  const lastBinary = tarballs.at(-2);

  await t.test("the check passes, and publishes nothing", async () => {
    await runScript(home, ["--check"]);
    assert.deepEqual(await versions(url), [OLDER]);
  });

  renameSync(lastBinary, home.path("kept.tgz"));
  await t.test("nothing is published while a tarball is missing", async () => {
    await assert.rejects(runScript(home, publishing(home)), /win32-arm64\.tgz is missing/);
    assert.deepEqual(await versions(url), [OLDER]);
  });

  await t.test("the wrapper is held back when a binary fails to publish", async () => {
    writeFileSync(lastBinary, "cut off");
    await assert.rejects(runScript(home, publishing(home)), /Command failed: npm publish/);
    assert.deepEqual(await versions(url), [OLDER, ...BINARIES.slice(0, -1)]);
    assert.equal((await listing(url))["dist-tags"].latest, OLDER);
  });
  renameSync(home.path("kept.tgz"), lastBinary);

  await t.test("the next run publishes the rest", async () => {
    await runScript(home, publishing(home));
    assert.deepEqual(await versions(url), [OLDER, ...BINARIES, VERSION]);
    const tags = (await listing(url))["dist-tags"];
    assert.deepEqual(tags, { latest: VERSION, binary: BINARIES.at(-1) });
  });

  await t.test("a run after that changes nothing", async () => {
    const before = await listing(url);
    await runScript(home, ["--check"]);
    await runScript(home, publishing(home));
    assert.deepEqual(await listing(url), before);
  });

  for (const [manager, runSetup] of Object.entries(PACKAGE_MANAGERS)) {
    await t.test(`${manager} runs setup`, async (t) => {
      const user = await homeWithoutZeromind(t);
      useRegistry(user, url);
      await runSetup(user, url);
      const { command } = JSON.parse(user.read(".cursor/mcp.json")).mcpServers.zeromind;
      assert.deepEqual(
        await user.run(command, ["--version"]),
        await home.run("zeromind", ["--version"]),
      );
    });
  }
});

test("a registry that cannot take the release stops it before any upload", async (t) => {
  const { url, home } = await startVerdaccio(t);
  await packRelease(home);
  await assertRefused(home, /cannot ask the registry .+ HTTP 404/);

  await publishForeign(home, VERSION);
  await assertRefused(home, new RegExp(`@${VERSION} is taken by another build`));
  await publishForeign(home, BINARIES[1], "other");
  await assertRefused(home, new RegExp(`@${BINARIES[1]} is taken by another build`));
  await publishForeign(home, "1000.0.0");
  await assertRefused(home, /is 1000\.0\.0, higher than/);
  assert.deepEqual(await versions(url), [VERSION, BINARIES[1], "1000.0.0"]);
});

test("a registry that does not answer properly is an error", async (t) => {
  const home = await Home.create(t);
  const hangsUp = createServer((request) => request.socket.destroy());
  useRegistry(home, await listen(t, hangsUp));
  await assertRefused(home, /cannot ask the registry/);

  for (const [status, body] of [
    [503, ""],
    [200, "<html>"],
    [200, "{}"],
  ]) {
    const url = await answering(t, status, body);
    await assertRefused(home, /cannot ask the registry/, { env: { npm_config_registry: url } });
  }
});

test("versions are compared as numbers, and a prerelease is not published", async (t) => {
  const home = await Home.create(t);
  const latest = { versions: {}, "dist-tags": { latest: "2.10.0-rc.1" } };
  useRegistry(home, await answering(t, 200, JSON.stringify(latest)));
  async function check(version) {
    await packScript(home, "", version);
    await runScript(home, ["--check"], { checkout: home.path("checkout") });
  }

  await check("2.10.0");
  await check("10.0.0");
  await assert.rejects(check("2.9.0"), /higher than 2\.9\.0/);
  await assert.rejects(check("3.0.0-rc.1"), /is a prerelease/);
});

/** The URL of a server that has one answer to everything. */
function answering(t, status, body) {
  const server = createServer((_, response) => response.writeHead(status).end(body));
  return listen(t, server);
}
