// `zm` beside real git: the same commands must print the same, and leave the same files.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { Home } from "./support/home.js";
import { test } from "./support/test.js";

const HISTORY = [
  "mkdir -p a/deep; seq 40 > a/x; printf 'no newline' > a/deep/y; printf '\\0' > bin; : > empty",
  "zm add . && zm commit -m one",
  "sed -i '3d;20s/$/ changed/' a/x; rm a/deep/y; printf 'b\\r\\nc\\r\\n' > crlf",
  "zm add -A && zm commit -m two",
  "seq 41 44 >> a/x; printf '\\0\\0' > bin; zm commit -am three",
  "sed -i 30d a/x; echo new > added; zm add .; sed -i 10d a/x; rm crlf; echo loose > untracked",
];

const QUERIES = [
  "zm status --short",
  "zm diff",
  "zm diff --cached",
  "zm diff -U1 HEAD",
  "zm diff --staged HEAD~2 -- a",
  "zm diff HEAD~2 HEAD",
  "zm diff HEAD..HEAD^^ --name-status",
  "zm diff --stat HEAD~2 -- a crlf",
  "zm diff --name-only HEAD a/x",
  "cd a && zm diff -U0 x",
  "zm diff --quiet; echo $?; zm diff --exit-code empty; echo $?",
  "zm show HEAD~2:a/deep/y; zm show :a/x; cd a; zm show HEAD:./x",
  "zm show --oneline HEAD~2 | tail -n +2",
  "zm log --oneline -2 | cut -d' ' -f2",
  "zm log --oneline --reverse HEAD~2.. | cut -d' ' -f2",
  "zm log --oneline -- a/deep | cut -d' ' -f2",
];

const CHANGES = [
  "zm restore a/x",
  "zm restore --staged added",
  "zm restore --source HEAD~2 .",
  "zm restore -s HEAD~1 -SW a",
  "zm restore --staged --worktree .",
  "rm -r a/deep; zm revert --no-edit HEAD~1",
  "zm revert -n HEAD",
];
const STATE = "zm status -s -uall; find a -type f | sort | xargs cat; zm diff HEAD; ls";

async function sides(t) {
  const home = await Home.create(t);
  writeFileSync(home.path(".gitconfig"), "[user]\nname = test\nemail = test@localhost\n");
  await home.run("zeromind", ["call", "--local", "world_create", '{"name":"w"}']);
  const run = async (program, args) => {
    const child = home.start(program, args, { LC_ALL: "C" });
    return { stdout: await text(child.stdout), status: await child.exited };
  };
  const ours = (line) => run("zeromind", ["bash", "--local", "--world", "w", "-c", line]);
  const git = (line) => run("bash", ["-c", line.replaceAll("zm ", "git ")]);
  // We print no object ids, and no line of context after a hunk's numbers.
  const plain = ({ stdout, status }) => ({
    stdout: stdout.replace(/^index .*\n/gm, "").replace(/^(@@ .* @@).*/gm, "$1"),
    status,
  });
  return {
    ours,
    git,
    home,
    async change(line) {
      assert.deepEqual([(await ours(line)).status, (await git(line)).status], [0, 0], line);
    },
    async compare(line, title = line) {
      const expected = plain(await git(line));
      assert.notEqual(expected.stdout, "", title);
      assert.deepEqual(plain(await ours(line)), expected, title);
    },
  };
}

test("zm's common forms do what git's do", async (t) => {
  const { change, compare } = await sides(t);
  for (const line of HISTORY) await change(line);
  for (const line of QUERIES) await compare(line);
  for (const line of CHANGES) {
    await change(line);
    await compare(STATE, line);
  }
});

test("git applies what zm diff prints, for random edits", async (t) => {
  const { ours, git, home } = await sides(t);
  let seed = 1;
  const random = (below) => {
    seed = (seed * 48271) % 2147483647;
    return seed % below;
  };
  const content = () =>
    Array.from({ length: random(30) }, () => "aab\r"[random(4)]).join("\n") +
    "\n".repeat(random(2));
  const names = Array.from({ length: 150 }, (_, n) => `f${n}`);
  const [before, after] = [names.map(content), names.map(content)];
  const write = (texts) =>
    texts
      .map((text, n) => `printf '${JSON.stringify(text).slice(1, -1)}' > ${names[n]}`)
      .join("\n");
  await git(write(before));
  await ours(`${write(before)}\nzm add .\n${write(after)}`);
  for (const context of [1, 3]) {
    writeFileSync(home.path("patch"), (await ours(`zm diff -U${context}`)).stdout);
    for (const [direction, expected] of [
      [[], after],
      [["--reverse"], before],
    ]) {
      await home.run("git", ["apply", ...direction, home.path("patch")]);
      assert.deepEqual(
        names.map((name) => home.read(`project/${name}`)),
        expected,
      );
    }
  }
});
