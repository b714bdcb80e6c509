// `zeromind sync` on the local stack, beside Unison, and over a slow network.

import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { Home } from "../../interop/support/home.js";
import { systemProgram } from "../../interop/support/packages.js";
import { startService } from "../../interop/support/service.js";
import { compare, dropFromCache, time } from "../measure.js";

const pathOf = (n) => `m${Math.floor(n / 100)}/f${n}.luau`;
const contentOf = (n) => `${"-- About a kibibyte.\n".repeat(48)}return ${n}\n`;

function fill(folder, count) {
  for (let n = 0; n < count; n++) {
    if (n % 100 === 0) mkdirSync(`${folder}/m${n / 100}`, { recursive: true });
    writeFileSync(`${folder}/${pathOf(n)}`, contentOf(n));
  }
}

export default async function (t) {
  for (const count of [1000, 10_000, 100_000]) {
    const home = await besideUnison(t, `${count} files`, count > 10_000 ? 1 : 5, (folder) =>
      fill(folder, count),
    );
    await watching(home, count);
  }
  const large = (folder) => writeFileSync(`${folder}/large.bin`, randomBytes(60 << 20));
  await besideUnison(t, "a file of 60 MiB", 5, large);
  await overSlowNetwork(t);
}

/** Unison copies between two folders, which stands for both of our directions. */
async function besideUnison(t, title, rounds, fillFolder) {
  const home = await Home.create(t);
  const [unison, gnuTime] = [systemProgram("unison"), systemProgram("time")];
  fillFolder(home.project);
  let round = 0;
  const world = () => ["--local", "--world", `w${round}`];
  const commands = {
    unison: () => [
      unison,
      ".",
      home.path(`copy${round}`),
      "-batch",
      "-silent",
      "-ignore",
      "Name .git",
    ],
    up: () => ["zeromind", "sync", ...world()],
    down: () => ["zeromind", "sync", home.path(`export${round}`), ...world()],
  };
  // A new database, so that it does not have the files' contents already.
  const env = () => ({ ZEROMIND_CONFIG_DIR: home.path(`config${round}`) });
  const run = ([program, ...args]) => home.run(program, args, env());
  const startRound = async () => {
    round++;
    mkdirSync(home.path(`copy${round}`));
    await run(["zeromind", "call", "--local", "world_create", `{"name":"w${round}"}`]);
  };
  // What an earlier run has left unwritten would count against the next that waits for the disk.
  const timed = (command) => run(["sync"]).then(() => time(() => run(command())));
  const memory = async (command) => {
    dropFromCache(command === commands.unison ? unison : process.env.ZEROMIND_BIN);
    const { stderr } = await run([gnuTime, "--format=%M", ...command()]);
    return Number(stderr.trim().split("\n").at(-1)) / 1024;
  };
  const allFiles = (measure) => ({
    Unison: () => startRound().then(() => measure(commands.unison)),
    up: () => measure(commands.up),
    down: () => measure(commands.down),
  });
  await compare(`${title}: peak memory`, allFiles(memory), { rounds: 1, unit: "MiB" });
  await compare(`${title}: all`, allFiles(timed), { rounds });
  const unchanged = { Unison: () => timed(commands.unison), zeromind: () => timed(commands.up) };
  await compare(`${title}: nothing to do`, unchanged);
  Object.assign(home.env, env());
  return home;
}

async function watching(home, count) {
  const watch = home.start("zeromind", ["sync", "--watch"]);
  const lines = createInterface(watch.stdout)[Symbol.asyncIterator]();
  await lines.next();
  await setTimeout(2000);
  let version = 0;
  const save = async () => {
    await setTimeout(130);
    return time(async () => {
      writeFileSync(`${home.project}/${pathOf(7)}`, `return -${++version}`);
      assert.equal((await lines.next()).value, `up   ${pathOf(7)}`);
    });
  };
  await compare(`${count} files: from a save to the world`, { zeromind: save }, { rounds: 21 });
  await watch.stop();
}

async function overSlowNetwork(t) {
  const [home, count, secret] = [await Home.create(t), 1000, "ins_sec_bench"];
  fill(home.project, count);
  const line = (n) =>
    `${createHash("sha256").update(contentOf(n)).digest("hex")}  /zero/source/${pathOf(n)}\n`;
  const listing = Array.from({ length: count }, (_, n) => line(n)).join("");
  const replies = {
    shell: { result: { stdout: `${listing}${count}\nend-of-listing\n`, exitCode: 0 } },
    execute: { result: "", state: { mode: "edit" } },
  };
  const { url, seen } = await startService(t, { isHosted: true, latency: 20, replies });
  const env = { ZEROMIND_ISSUER: url, ZEROMIND_INSTALL_SECRET: secret };
  await home.run("zeromind", ["sync", "--world", "snowboard"], env);
  const sync = () => time(() => home.run("zeromind", ["sync"], env));
  const countCalls = async () => {
    await seen();
    await sync();
    return (await seen()).calls.length;
  };
  await compare(`${count} unchanged files, latency 20 ms`, { zeromind: sync });
  await compare("its calls", { zeromind: countCalls }, { rounds: 1, unit: "calls" });
}
