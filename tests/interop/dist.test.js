// The release setup: dist's plan, the workflows, and the installers that dist generates.

import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { ROOT, runInCheckout, workspace } from "./support/cargo.js";
import { Home } from "./support/home.js";
import { assertDoesTheJob, homeWithoutZeromind } from "./support/installed.js";
import { listen } from "./support/loopback.js";
import { cargoProgram, condaProgram, powerShell, systemProgram } from "./support/packages.js";
import { pack } from "./support/registry.js";
import { test } from "./support/test.js";

const ARCHIVES = {
  "aarch64-apple-darwin": "zeromind-aarch64-apple-darwin.tar.gz",
  "aarch64-pc-windows-msvc": "zeromind-aarch64-pc-windows-msvc.zip",
  "aarch64-unknown-linux-musl": "zeromind-aarch64-unknown-linux-musl.tar.gz",
  "x86_64-apple-darwin": "zeromind-x86_64-apple-darwin.tar.gz",
  "x86_64-pc-windows-msvc": "zeromind-x86_64-pc-windows-msvc.zip",
  "x86_64-unknown-linux-musl": "zeromind-x86_64-unknown-linux-musl.tar.gz",
};
const HOST = `${{ x64: "x86_64", arm64: "aarch64" }[process.arch]}-unknown-linux-musl`;

const config = readFileSync(join(ROOT, "dist-workspace.toml"), "utf8");
const [, distVersion] = config.match(/^cargo-dist-version = "(.+)"$/m);
const DIST = cargoProgram(`cargo-dist@${distVersion}`, "dist");
const { zeromind } = await workspace();
const TAG = `v${zeromind.version}`;

test("the release workflow is what dist generates", async () => {
  await runInCheckout(DIST, ["generate", "--check"]);
});

test("dist plans every archive, checksum and installer, and the right compilers", async () => {
  const plan = JSON.parse(await runInCheckout(DIST, ["plan", "--output-format=json"]));
  assert.equal(plan.announcement_tag, TAG);
  assert.deepEqual(
    plan.releases.map((release) => release.app_name),
    ["zeromind"],
  );
  const expected = [
    ...Object.values(ARCHIVES).flatMap((archive) => [archive, `${archive}.sha256`]),
    ...["zeromind-installer.sh", "zeromind-installer.ps1", "sha256.sum"],
  ];
  assert.deepEqual(Object.keys(plan.artifacts).sort(), expected.sort());

  const trials = readFileSync(join(ROOT, ".github/workflows/try-archives.yml"), "utf8");
  for (const { targets, packages_install: setup } of plan.ci.github.artifacts_matrix.include) {
    assert.ok(trials.includes(`target: ${targets},`), `${targets} would be published untried`);
    if (targets[0].endsWith("musl")) assert.match(setup, /cargo-zigbuild/);
  }
});

test("the GitHub release is created only if the check of npm and the archives' trials pass", () => {
  const workflow = readFileSync(join(ROOT, ".github/workflows/release.yml"), "utf8");
  const [, condition] = workflow.match(/^ {2}host:$[\s\S]+?^ {4}if: (.+)$/m);
  for (const job of ["check-npm", "build-packages"]) {
    assert.ok(condition.includes(`needs.custom-${job}.result == 'success'`), job);
  }
  const packages = readFileSync(join(ROOT, ".github/workflows/build-packages.yml"), "utf8");
  assert.match(packages, /uses: .+try-archives\.yml/);
});

test("actionlint accepts the workflows", async () => {
  const actionlint = condaProgram("actionlint=1.7.12", "actionlint");
  const shellcheck = condaProgram("shellcheck=0.10.0", "shellcheck");
  await runInCheckout(actionlint, ["-shellcheck", shellcheck]);
});

test("the generated installers", async (t) => {
  const release = await buildRelease(await Home.create(t));

  await t.test("the shell installer installs a copy that works", async (t) => {
    const home = await homeWithoutZeromind(t);
    const url = await serve(t, release);
    await home.run("sh", [join(release, "zeromind-installer.sh")], { ZEROMIND_DOWNLOAD_URL: url });

    const found = await home.run("sh", ["-c", '. "$HOME/.profile" && command -v zeromind']);
    assert.equal(found.stdout.trim(), home.path(".local/bin/zeromind"));
    const receipt = JSON.parse(home.read(".config/zeromind/zeromind-receipt.json"));
    assert.equal(receipt.version, zeromind.version);
    assert.equal(receipt.install_prefix, home.path(".local/bin"));
    await assertDoesTheJob(home, found.stdout.trim());
  });

  await t.test("the shell installer refuses an altered archive", async (t) => {
    const home = await homeWithoutZeromind(t);
    // Still a sound archive, so that only the checksum can give it away.
    const url = await serve(t, release, (archive) => gzipSync(gunzipSync(archive), { level: 0 }));
    const installer = home.start("sh", [join(release, "zeromind-installer.sh")], {
      ZEROMIND_DOWNLOAD_URL: url,
    });
    installer.stdout.resume();
    assert.equal(await installer.exited, 1);
    assert.match(await installer.stderr, /checksum mismatch/);
    assert.ok(!existsSync(home.path(".local/bin/zeromind")));
  });

  await t.test("the archive has man pages, completions and licence notices", async () => {
    const members = await runInCheckout("tar", ["-tzf", join(release, ARCHIVES[HOST])]);
    for (const member of ["man/zeromind.1", "completions/_zeromind", "THIRD-PARTY-NOTICES"]) {
      assert.ok(members.includes(`zeromind-${HOST}/${member}\n`), member);
    }
  });

  await t.test("the PowerShell installer installs a copy that works and is its own", async (t) => {
    const home = await homeWithoutZeromind(t);
    // The script's paths are for Windows, and its binary is for this machine.
    const script = readFileSync(join(release, "zeromind-installer.ps1"), "utf8");
    writeFileSync(home.path("installer.ps1"), script.replace(/(?<=[\w}])\\(?=[\w$])/g, "/"));
    await home.run("strip", ["-o", "zeromind.exe", process.env.ZEROMIND_BIN]);
    const archive = join(release, ARCHIVES[HOST.replace("unknown-linux-musl", "pc-windows-msvc")]);
    await home.run(systemProgram("zip"), ["-1", archive, "zeromind.exe"]);

    await home.run(powerShell(), ["-NoProfile", "-File", home.path("installer.ps1")], {
      ZEROMIND_DOWNLOAD_URL: await serve(t, release),
      ZEROMIND_NO_MODIFY_PATH: "1",
      // The script would use this for loopback too.
      HTTPS_PROXY: "",
      LOCALAPPDATA: home.path(".config"),
    });
    const program = home.path(".local/bin/zeromind.exe");
    chmodSync(program, 0o755);
    await assertDoesTheJob(home, program);
    const update = home.start(program, ["update"]);
    assert.match(await update.stderr, /cannot reach/, "only a copy of its own looks for a release");
  });

  await t.test("the trials that the workflow makes on each system pass on this one", async () => {
    await pack(["--binary", process.env.ZEROMIND_BIN, "--out", release]);
    // With that variable, the trials would report to this test's runner.
    await runInCheckout("node", ["tests/release/try.js", release], {
      NODE_TEST_CONTEXT: undefined,
    });
  });
});

/** Runs dist's two steps as the workflow does, for this machine only. Gives the assets' folder. */
async function buildRelease(home) {
  const release = join(ROOT, "target/distrib");
  rmSync(release, { recursive: true, force: true });
  await runInCheckout("installers/packages/extras", ["target/extras", process.env.ZEROMIND_BIN]);
  const env = { CARGO: await cargoThatHasBuilt(home), PATH: home.env.PATH };
  const build = ["build", `--tag=${TAG}`, "--output-format=json"];
  const dist = (...args) => runInCheckout(DIST, [...build, ...args], env);

  const local = await dist("--artifacts=local", `--target=${HOST}`);
  writeFileSync(join(release, `${HOST}-dist-manifest.json`), local);
  await dist("--artifacts=global");
  return release;
}

/** A cargo whose `build` reports the binary under test, which saves a release build. */
async function cargoThatHasBuilt(home) {
  const binary = home.path("zeromind");
  // An unoptimised dist compresses slowly.
  await home.run("strip", ["-o", binary, process.env.ZEROMIND_BIN]);
  const artifact = {
    reason: "compiler-artifact",
    package_id: zeromind.id,
    manifest_path: zeromind.manifest_path,
    target: zeromind.targets.find(({ kind }) => kind.includes("bin")),
    profile: { opt_level: "0", debug_assertions: true, overflow_checks: true, test: false },
    features: [],
    filenames: [binary],
    fresh: true,
  };
  writeFileSync(home.path("cargo.json"), `${JSON.stringify(artifact)}\n`);

  // The toolchain itself: if dist found rustup, it would download the musl target.
  const sysroot = (await runInCheckout("rustc", ["--print", "sysroot"])).trim();
  for (const tool of ["cargo", "rustc"]) home.addToPath(join(sysroot, "bin", tool));
  const script = '[ "$1" = build ] && exec cat "$0.json"\nexec cargo "$@"\n';
  writeFileSync(home.path("cargo"), `#!/bin/sh\n${script}`, { mode: 0o755 });
  return home.path("cargo");
}

function serve(t, release, alter = (bytes) => bytes) {
  const server = createServer(({ url }, response) => {
    const asset = join(release, basename(url));
    if (existsSync(asset)) response.end(alter(readFileSync(asset)));
    else response.writeHead(404).end();
  });
  return listen(t, server);
}
