// The local engine's shell against real bash and the GNU tools, on seeded command lines.

import assert from "node:assert/strict";
import { inspect, isDeepStrictEqual } from "node:util";
import { fixtures } from "./shell/fixtures.js";
import { commandLines, FULL_ROUND } from "./shell/generator.js";
import { Random } from "./shell/random.js";
import { OurShell, RealShell } from "./shell/shells.js";
import { Home } from "./support/home.js";
import { systemProgram } from "./support/packages.js";
import { test } from "./support/test.js";

const SEED = process.env.ZEROMIND_SHELL_SEED ?? "1";
const COUNT = Number(process.env.ZEROMIND_SHELL_LINES ?? FULL_ROUND);
// The grammar keeps every line that is known to be refused.
const MAX_REFUSED_SHARE = 0.1;
const REFUSAL = /^bash: refused: .+\n$/m;

/** The first place where two values differ, with a little of what is around it. */
function firstDifference(ours, real, place = "") {
  if (typeof ours === "string" && typeof real === "string") {
    let at = 0;
    while (ours[at] === real[at]) at++;
    [ours, real] = [ours, real].map((text) => text.slice(Math.max(0, at - 30), at + 50));
  } else if (Buffer.isBuffer(ours) && Buffer.isBuffer(real)) {
    return firstDifference(ours.toString("latin1"), real.toString("latin1"), place);
  } else if (ours?.constructor === Object && real?.constructor === Object) {
    const key = Object.keys({ ...ours, ...real }).find(
      (it) => !isDeepStrictEqual(ours[it], real[it]),
    );
    return firstDifference(ours[key], real[key], `${place} ${key}`);
  }
  const show = (value) => inspect(value, { breakLength: Infinity, maxStringLength: 100 });
  return `${place}: ours ${show(ours)}, real ${show(real)}`;
}

/** What must be equal. The wording of error messages need not be. */
function outcome(real, { stdout, status, files }) {
  const open = ([name, content]) =>
    Buffer.isBuffer(content) && /\.(tar|tgz|gz|zip)$/.test(name)
      ? [name, real.unpack(name, content)]
      : [name, content];
  return { stdout, status, files: Object.fromEntries(Object.entries(files).map(open)) };
}

/** The commands and options that the shell says it has, and that none of `lines` uses. */
async function untested(ours, lines) {
  const listed = async (line) => (await ours.bash(line)).stderr.match(/ are: (.*)/)?.[1].split(" ");
  const [stages, missing] = [lines.flatMap((line) => line.split(/ \| |\n/)), []];
  for (const command of (await listed("no-such-command")).filter((name) => name !== "zm")) {
    const calls = stages.flatMap((it) => it.match(new RegExp(`(?<![\\w.-])${command}\\b.*`)) ?? []);
    if (calls.length === 0) missing.push(command);
    // These share their options, and their code, with `grep` and `gzip`.
    if (["egrep", "fgrep", "gunzip"].includes(command)) continue;
    for (const option of (await listed(`${command} --no-such-option`)) ?? []) {
      const pattern = option.length === 2 ? ` -[a-zA-Z0-9]*${option[1]}` : ` ${option}\\b`;
      const isUsed = calls.some((call) => new RegExp(pattern).test(call));
      if (!isUsed && option !== "none") missing.push(`${command} ${option}`);
    }
  }
  return missing;
}

test(`the shell does what bash does, or refuses (seed ${SEED})`, async (t) => {
  const home = await Home.create(t);
  for (const program of ["zip", "unzip", "xxd"]) systemProgram(program);
  systemProgram("rev", "bsdextrautils");
  systemProgram("rg", "ripgrep");
  home.addToPath(systemProgram("gawk"), "awk");
  const random = new Random(SEED);
  const real = new RealShell(home, fixtures(random));
  const ours = await OurShell.start(t, home, real.fixtures);

  const [agreed, refused, wrong] = [[], [], []];
  const lines = commandLines(random);
  for (let count = 0; count < COUNT; count++) {
    const line = lines.next().value;
    const result = await ours.run(line).catch((error) => assert.fail(`$ ${line}\n${error}`));
    if (result.status !== 0 && REFUSAL.test(result.stderr)) {
      refused.push(line);
      t.diagnostic(`${line}\n  ${result.stderr.match(REFUSAL)[0].trim().slice(0, 150)}`);
      continue;
    }
    const [got, expected] = [result, real.run(line)].map((it) => outcome(real, it));
    if (isDeepStrictEqual(got, expected)) agreed.push(line);
    else
      wrong.push(
        `$ ${line}\n ${firstDifference(got, expected)} ${result.stderr.slice(0, 100).trim()}`,
      );
  }

  t.diagnostic(`${COUNT} lines: ${agreed.length} agree, ${refused.length} are refused`);
  assert.ok(wrong.length === 0, `${wrong.length} lines differ:\n${wrong.join("\n")}`);
  assert.ok(refused.length <= COUNT * MAX_REFUSED_SHARE, `${refused.length} lines are refused`);
  if (COUNT >= FULL_ROUND) assert.deepEqual(await untested(ours, [...agreed, ...refused]), []);
});
