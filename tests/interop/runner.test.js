// The plugins' runner finds a binary in each of its ways. A script stands in for the binary, and
// says how it was called; hooks.test.js runs the real one.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { createServer } from "node:http";
import { machine } from "node:os";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { packScript } from "./support/fake-binary.js";
import { homeWithoutZeromind } from "./support/installed.js";
import { listen } from "./support/loopback.js";
import { condaProgram, powerShell, systemProgram } from "./support/packages.js";
import { CHECKOUT, offerThroughNpm } from "./support/registry.js";
import { writeFiles } from "./support/scenarios.js";
import { test } from "./support/test.js";

const RUNNER = join(CHECKOUT, "hooks/runner.sh");
const { version: VERSION } = JSON.parse(readFileSync(join(CHECKOUT, "gemini-extension.json")));
const STATE = `.cache/zeromind/runner/${VERSION}`;
const USER_COPY = ".local/share/zeromind/bin/zeromind";
const FOLDER = `zeromind-${machine()}-unknown-linux-musl`;
const UTILITIES =
  "sh cat curl dirname find grep gzip head mkdir mktemp mv rm sed sleep sort tar touch uname";

test("ShellCheck accepts the runner", async (t) => {
  const home = await homeWithoutZeromind(t);
  await home.run(condaProgram("shellcheck=0.10.0", "shellcheck"), [RUNNER]);
});

test("PATH comes first, then the per-user copy", async (t) => {
  const home = await bareHome(t);
  writeProgram(home, USER_COPY, standIn());
  writeProgram(home, "bin/zeromind", standIn("100.0.0"));
  await assertRuns(home, "path", "bin/zeromind");

  rmSync(home.path("bin/zeromind"));
  assert.equal(await hook(home, "prompt"), "");
  await assertRuns(home, "user", USER_COPY);
});

test("a program that is old, foreign, hung or the project's own is passed over", async (t) => {
  const home = await bareHome(t);
  writeProgram(home, USER_COPY, standIn());
  for (const script of [standIn("0.6.2"), "echo zeromind 100.0.0", "cat; exec sleep 999"]) {
    writeProgram(home, "bin/zeromind", script);
    await assertRuns(home, "user", USER_COPY);
  }
  const folders = ["project/tools", "node_modules/.bin"];
  for (const folder of folders) writeProgram(home, `${folder}/zeromind`, standIn());
  home.env.PATH = ["tools", ...folders.map((folder) => home.path(folder)), home.env.PATH].join(":");
  await assertRuns(home, "user", USER_COPY);
});

test("npx is asked once, and npm's launcher is never what later hooks start", async (t) => {
  const home = await bareHome(t);
  await offerThroughNpm(t, home, await packScript(home, standIn(), VERSION));
  const requests = await offerRelease(t, home);
  writeFiles(home, { "project/.npmrc": `registry=${home.env.http_proxy}\n` });
  await assertRuns(home, "npx", `${STATE}/npx/zeromind`);
  rmSync(home.path("bin/npx"));
  await assertRuns(home, "npx", `${STATE}/npx/zeromind`);
  assert.deepEqual(requests, []);

  await home.run("npm", ["install", "--global", "@origozero/zeromind"]);
  home.env.PATH += `:${home.path("npm-global/bin")}`;
  assert.match(await hook(home, "session-start", "codex"), /^path\|/);
  rmSync(home.path("bin/node"));
  assert.match(await hook(home, "prompt"), /zeromind-linux-\w+\/bin\/zeromind\|hook prompt/);
});

test("when npx fails, the release is downloaded once", async (t) => {
  const home = await bareHome(t);
  await offerThroughNpm(t, home, []);
  const requests = await offerRelease(t, home);
  await assertRuns(home, "download", `${STATE}/download/zeromind`);
  await assertRuns(home, "download", `${STATE}/download/zeromind`);
  assert.equal(requests.length, 2);
});

test("an altered archive is refused, and not fetched again for a day", async (t) => {
  const home = await bareHome(t);
  // Still a sound archive, so that only the checksum can give it away.
  const alter = (archive) => gzipSync(gunzipSync(archive), { level: 0 });
  const requests = await offerRelease(t, home, alter);
  await assertMcpAlone(home);
  await assertMcpAlone(home);
  assert.equal(requests.length, 2);
  assert.deepEqual(readdirSync(home.path(STATE)), ["download.tried"]);

  await offerRelease(t, home);
  utimesSync(home.path(`${STATE}/download.tried`), 0, Date.now() / 1000 - 25 * 3600);
  await assertRuns(home, "download", `${STATE}/download/zeromind`);
});

test("without a checksum tool nothing is downloaded", async (t) => {
  const home = await bareHome(t);
  const requests = await offerRelease(t, home);
  rmSync(home.path("bin/sha256sum"));
  await assertMcpAlone(home);
  assert.deepEqual(requests, []);
});

test("before any start, the other hooks are silent and fetch nothing", async (t) => {
  const home = await bareHome(t);
  const requests = await offerRelease(t, home);
  for (const event of ["prompt", "pre-tool", "session-end"]) {
    assert.equal(await hook(home, event), "");
  }
  assert.deepEqual(requests, []);
  assert.ok(!existsSync(home.path(".cache")));
});

test("each hook's one command works in sh, in bash, and in PowerShell without sh", async (t) => {
  const { hooks } = JSON.parse(readFileSync(join(CHECKOUT, "hooks/hooks.json")));
  const command = (event) => hooks[event][0].hooks[0].command.replaceAll(/\$\{\w+\}/g, CHECKOUT);
  for (const shell of ["/bin/sh", "/bin/bash", powerShell()]) {
    const home = await bareHome(t);
    const run = async (event) => {
      const { stdout, stderr } = await home.run("/bin/sh", [
        "-c",
        'echo {} | "$0" -c "$1"',
        shell,
        command(event),
      ]);
      assert.equal(stderr, "");
      return stdout.trim();
    };
    if (shell.endsWith("pwsh")) rmSync(home.path("bin/sh"));
    const registry = await offerThroughNpm(t, home, []);
    if (shell.endsWith("pwsh")) {
      assert.match(
        JSON.parse(await run("SessionStart")).hookSpecificOutput.additionalContext,
        /MCP tools alone/,
      );
    }
    assert.equal(await run("BeforeAgent"), "");

    await registry.publish(await packScript(home, standIn(), VERSION));
    const binary = home.path(`${STATE}/npx/zeromind`);
    assert.equal(await run("SessionStart"), `npx|${binary}|hook session-start --plugin gemini|{}`);
    assert.equal(await run("BeforeAgent"), `|${binary}|hook prompt|{}`);
  }
});

/** Its status 2, which harnesses take for a refusal, must not get past the runner. */
function standIn(version = VERSION) {
  return `case $* in
  --version) echo zeromind ${version} ;;
  "hook --help") echo session-start ;;
  *) echo "$ZEROMIND_RUNNER_MODE|$0|$*|$(cat)"; exit 2 ;;
esac`;
}

/** A home whose PATH holds only the utilities that the runner may count on. */
async function bareHome(t) {
  const home = await homeWithoutZeromind(t);
  for (const name of [...UTILITIES.split(" "), "sha256sum"]) home.addToPath(systemProgram(name));
  home.env.PATH = home.path("bin");
  home.env.ZEROMIND_DOWNLOAD_URL = home.env.http_proxy;
  return home;
}

function writeProgram(home, path, script) {
  writeFiles(home, { [path]: `#!/bin/sh\n${script}\n` });
  chmodSync(home.path(path), 0o755);
}

/** Serves a release of the stand-in, and gives the list of requests for it. */
async function offerRelease(t, home, alter = (archive) => archive) {
  writeProgram(home, `project/${FOLDER}/zeromind`, standIn());
  await home.run("tar", ["-czf", "archive", FOLDER]);
  const archive = readFileSync(home.path("project/archive"));
  const sum = createHash("sha256").update(archive).digest("hex");
  const files = {
    [`/${FOLDER}.tar.gz`]: alter(archive),
    [`/${FOLDER}.tar.gz.sha256`]: `${sum} *${FOLDER}.tar.gz\n`,
  };
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    response.writeHead(files[url] ? 200 : 404).end(files[url]);
  });
  home.env.ZEROMIND_DOWNLOAD_URL = await listen(t, server);
  return requests;
}

async function hook(home, ...args) {
  const { stdout, stderr } = await home.run("sh", [
    "-c",
    'echo {} | sh "$0" "$@"',
    RUNNER,
    ...args,
  ]);
  assert.equal(stderr, "");
  return stdout.trim();
}

async function assertRuns(home, mode, path) {
  const started = `${mode}|${home.path(path)}|hook session-start --plugin codex|{}`;
  assert.equal(await hook(home, "session-start", "codex"), started);
  assert.equal(await hook(home, "pre-tool"), `|${home.path(path)}|hook pre-tool|{}`);
}

async function assertMcpAlone(home) {
  const { hookSpecificOutput } = JSON.parse(await hook(home, "session-start", "codex"));
  assert.equal(hookSpecificOutput.hookEventName, "SessionStart");
  assert.match(hookSpecificOutput.additionalContext, /MCP tools alone/);
  assert.equal(await hook(home, "prompt"), "");
}
