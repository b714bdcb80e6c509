// The launcher on the oldest Node.js that it supports, which spawns, and on one with execve.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { constants } from "node:os";
import { buffer, text } from "node:stream/consumers";
import { packScript } from "./support/fake-binary.js";
import { Home } from "./support/home.js";
import { condaProgram } from "./support/packages.js";
import { assertNothingRunsIn } from "./support/processes.js";
import { offerThroughNpm } from "./support/registry.js";
import { writeFiles } from "./support/scenarios.js";
import { test } from "./support/test.js";

const NODES = [
  { spec: "nodejs=18.20.5", execs: false },
  { spec: "nodejs=24.16.0", execs: true },
];

for (const { spec, execs } of NODES) {
  test(`the launcher on ${spec}`, async (t) => {
    const node = condaProgram(spec, "node");
    const home = await Home.create(t);
    writeFiles(home, { "project/package.json": "{}" });
    await offerThroughNpm(t, home, await packScript(home, 'exec "$@"'));
    await home.run("npm", ["install", "@origozero/zeromind"]);

    /** The packed binary runs `args` as a command. */
    function launch(args, nodeOptions = []) {
      const argv = [...nodeOptions, "node_modules/.bin/zeromind", ...args];
      const child = spawn(node, argv, { cwd: home.project, env: home.env });
      t.after(() => child.kill("SIGKILL"));
      const ended = once(child, "exit").then(([code, signal]) => code ?? signal);
      return Object.assign(child, { ended });
    }
    const shell = (script) => launch(["sh", "-c", script]);
    const outcome = (child) => Promise.all([child.ended, text(child.stdout), text(child.stderr)]);

    await t.test("passes arguments as they are", async () => {
      const args = ["", "two words", "$HOME", '"*"', "--version", "世界"];
      const printed = args.map((arg) => `[${arg}]`).join("");
      assert.deepEqual(await outcome(launch(["printf", "[%s]", ...args])), [0, printed, ""]);
    });

    await t.test("passes the environment, and adds nothing", async () => {
      const [, printed] = await outcome(launch(["env"]));
      const given = Object.entries({ ...home.env, PWD: home.project }).map((pair) =>
        pair.join("="),
      );
      assert.deepEqual(printed.trimEnd().split("\n").sort(), given.sort());
    });

    await t.test("passes every byte of stdin and stdout", async () => {
      const bytes = Buffer.from(Array.from({ length: 1 << 20 }, (_, index) => index % 256));
      const child = launch(["cat"]);
      child.stdin.end(bytes);
      assert.ok((await buffer(child.stdout)).equals(bytes));
    });

    await t.test("mirrors stderr and the exit status", async () => {
      assert.deepEqual(await outcome(shell("echo no >&2; exit 42")), [42, "", "no\n"]);
    });

    await t.test(execs ? "becomes the binary" : "is the binary's parent", async () => {
      const child = shell(execs ? "echo $$" : "echo $PPID");
      assert.equal(Number(await text(child.stdout)), child.pid);
    });

    await t.test("dies of the signal that the binary dies of", async () => {
      for (const name of ["HUP", "INT", "KILL", "TERM", "USR1"]) {
        assert.deepEqual(await outcome(shell(`kill -${name} $$`)), [`SIG${name}`, "", ""]);
      }
    });

    await t.test("reports a signal that Node.js ignores", async () => {
      const child = launch(["env", "--default-signal", "sh", "-c", "kill -PIPE $$"]);
      assert.equal(await child.ended, execs ? "SIGPIPE" : 128 + constants.signals.SIGPIPE);
    });

    await t.test("lets the binary handle signals", async () => {
      for (const name of ["HUP", "INT", "QUIT", "TERM"]) {
        const child = shell(`trap 'exit 7' ${name}; echo ready; while :; do sleep 0.05; done`);
        await once(child.stdout, "data");
        child.kill(`SIG${name}`);
        assert.equal(await child.ended, 7, name);
      }
    });

    await t.test("leaves no orphan when it is killed and stdin closes", async () => {
      const child = launch([process.env.ZEROMIND_BIN, "serve", "--local"]);
      child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
      await once(child.stdout, "data");
      child.kill("SIGKILL");
      assert.equal(await child.ended, "SIGKILL");
      child.stdin.destroy();
      await assertNothingRunsIn(home.env.HOME);
    });

    await t.test("explains a platform that has no package", async () => {
      writeFiles(home, { "arch.cjs": 'Object.defineProperty(process, "arch", {value: "s390x"})' });
      const [status, stdout, stderr] = await outcome(launch([], ["-r", home.path("arch.cjs")]));
      assert.deepEqual([status, stdout], [1, ""]);
      assert.match(
        stderr,
        /no prebuilt binary for linux-s390x.*\n {2}cargo install .*--git https:/,
      );
    });

    await t.test("explains a binary that may not be run", async () => {
      const folder = `project/node_modules/@origozero/zeromind-linux-${process.arch}`;
      chmodSync(home.path(`${folder}/bin/zeromind`), 0o644);
      const [status, stdout, stderr] = await outcome(launch([]));
      assert.deepEqual([status, stdout], [1, ""]);
      assert.match(stderr, /^zeromind: cannot start .+EACCES.+\nInstall the package again/);
    });
  });
}
