// Installs a release's files on this system as a user would, in a throwaway home and from loopback.
// It needs no npm dependency and no POSIX tool, since the release workflow runs it on every system.
// Usage: node tests/release/try.js DIR

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { version } from "../../installers/packages/about.mjs";
import { listen } from "../interop/support/loopback.js";

const RELEASE = resolve(process.argv[2]);
const IS_WINDOWS = process.platform === "win32";
const SETUP = ["setup", "--yes", "--local", "--harness", "cursor"];
/** What programs need to start, on one system or another. */
const INHERITED = /^(PATH|PATHEXT|SystemRoot|ComSpec|PROCESSOR_.+|TEMP|TMP|TMPDIR)$/i;

test("the install script installs a copy that works, and that updates itself", async (t) => {
  const { home, run } = await machine(t);
  const script = join(RELEASE, `zeromind-installer.${IS_WINDOWS ? "ps1" : "sh"}`);
  if (IS_WINDOWS) await run("powershell", ["-ExecutionPolicy", "Bypass", "-File", script]);
  else await run("sh", [script]);
  const program = join(home, ".local", "bin", IS_WINDOWS ? "zeromind.exe" : "zeromind");
  assert.match(await run(program, SETUP), /gave 42/);

  // There may be no earlier release, so the program becomes one: its version gets a leading 0.
  const older = version.replace(/^\d/, "0");
  const bytes = fs.readFileSync(program, "latin1").replaceAll(version, older);
  fs.rmSync(program);
  fs.writeFileSync(program, bytes, { encoding: "latin1", mode: 0o755 });
  if (process.platform === "darwin") await run("codesign", ["--force", "--sign", "-", program]);
  assert.equal(await run(program, ["--version"]), `zeromind ${older}`);
  await run(program, ["update"]);
  assert.equal(await run(program, ["--version"]), `zeromind ${version}`);
});

test("the npm launcher starts this system's binary", async (t) => {
  const { home, run } = await machine(t);
  const platform = `${process.platform}-${process.arch}`;
  const tarball = (suffix) => `file:${join(RELEASE, `origozero-zeromind-${version}${suffix}.tgz`)}`;
  const dependencies = {
    "@origozero/zeromind": tarball(""),
    [`@origozero/zeromind-${platform}`]: tarball(`-${platform}`),
  };
  fs.writeFileSync(join(home, "package.json"), JSON.stringify({ dependencies }));
  // On Windows npm and npx are batch files, which only a shell starts.
  await run("npm", ["install", "--offline", "--no-audit"], { shell: IS_WINDOWS });
  const output = await run("npx", ["--offline", "zeromind", ...SETUP], { shell: IS_WINDOWS });
  assert.match(output, /gave 42/);
});

/** A home, and a way to run programs in it that gives their output. */
async function machine(t) {
  const home = fs.mkdtempSync(join(tmpdir(), "zeromind-trial-"));
  t.after(() => fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    HOME: home,
    USERPROFILE: home,
    APPDATA: join(home, "AppData", "Roaming"),
    LOCALAPPDATA: join(home, "AppData", "Local"),
    ZEROMIND_NO_MODIFY_PATH: "1",
    ZEROMIND_INSTALLER_GITHUB_BASE_URL: await listen(t, createServer(answerAsGitHub)),
  };
  async function run(program, args, options) {
    const { stdout } = await promisify(execFile)(program, args, { cwd: home, env, ...options });
    return stdout.trim();
  }
  return { home, run };
}

function answerAsGitHub({ url }, response) {
  const name = basename(url);
  const names = fs.readdirSync(RELEASE);
  if (name === "dist-manifest.json") {
    const artifacts = Object.fromEntries(names.map((name) => [name, {}]));
    response.end(JSON.stringify({ announcement_tag: `v${version}`, artifacts }));
  } else if (names.includes(name)) {
    response.end(fs.readFileSync(join(RELEASE, name)));
  } else {
    response.writeHead(404).end();
  }
}
