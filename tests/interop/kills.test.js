// `kill -9` at every rename, by strace's fault injection. Whichever run comes next cleans up.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { Home } from "./support/home.js";
import { systemProgram } from "./support/packages.js";
import { writeFiles } from "./support/scenarios.js";
import { test } from "./support/test.js";

const RENAMES = "rename,renameat,renameat2";
const HARNESSES = ["claude", "gemini", "kilo", "aider"];
const USERS_FILES = {
  ".claude.json": '{\n  "numStartups": 3\n}\n',
  ".claude/settings.json": '{\n  "model": "opus"\n}\n',
  ".gemini/settings.json": '{\n  // mine\n  "theme": "dark"\n}\n',
  "project/CONVENTIONS.md": "Be brief.\n",
};
const INSTALL = ["install", ...HARNESSES, "--hooks", "--local"];
const REINSTALL = ["install", ...HARNESSES, "--hosted"];
const UNINSTALL = ["uninstall", "--all"];

const CASES = {
  "an install, then an uninstall": [[], INSTALL, []],
  "a reinstall that changes entries and hooks, then an uninstall": [[INSTALL], REINSTALL, []],
  "a reinstall, then the same again": [[INSTALL], REINSTALL, [REINSTALL]],
  "an uninstall, then another": [[INSTALL], UNINSTALL, []],
};

for (const [name, [earlier, killed, later]] of Object.entries(CASES)) {
  test(`nothing stays after a kill at each rename of ${name}`, async (t) => {
    const home = await Home.create(t);
    let kills = 0;
    writeFiles(home, USERS_FILES);
    const before = usersFiles(home);
    for (let wasKilled = true; wasKilled; kills += Number(wasKilled)) {
      for (const args of earlier) await home.run("zeromind", args);
      wasKilled = await killAtRename(home, kills + 1, killed);
      for (const args of [...later, UNINSTALL]) await home.run("zeromind", args);
      assert.deepEqual(usersFiles(home), before, `after a kill at rename ${kills + 1}`);
      const ours = readdirSync(home.path(".config/zeromind"), { recursive: true });
      assert.deepEqual(
        ours.filter((path) => path.includes(".zeromind-")),
        [],
      );
      rmSync(home.path(".config/zeromind"), { recursive: true });
    }
    assert.ok(kills >= 10, `only ${kills} renames were found`);
    t.diagnostic(`${kills} kills`);
  });
}

/** False if the command made fewer renames than `count`, and so ran to its end. */
async function killAtRename(home, count, args) {
  const inject = `inject=${RENAMES}:signal=KILL:when=${count}`;
  const options = ["-o", "/dev/null", "-e", `trace=${RENAMES}`, "-e", inject];
  const run = home.start(systemProgram("strace"), [...options, "zeromind", ...args]);
  run.stdout.resume();
  const status = await run.exited;
  assert.ok(status === 0 || status === "SIGKILL", `${status}: ${await run.stderr}`);
  return status !== 0;
}

/** Each file's text and each folder, but for our own state and the test's. */
function usersFiles(home) {
  const paths = readdirSync(home.path(""), { recursive: true }).sort();
  const isUsers = (path) => !/^(bin|\.config$|\.config\/zeromind|project\/\.git)/.test(path);
  const read = (path) =>
    statSync(path).isFile() ? readFileSync(path, "utf8").slice(0, 999) : null;
  return paths.filter(isUsers).map((path) => [path, read(home.path(path))]);
}
