// `zeromind sync` on the local stack, beside rsync, and over a slow network.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { Home } from "../../interop/support/home.js";
import { startService } from "../../interop/support/service.js";
import { Server } from "../client.js";
import { compare, time } from "../measure.js";

const pathOf = (n) => `m${Math.floor(n / 100)}/f${n}.luau`;
const contentOf = (n) => `${"-- About a kibibyte.\n".repeat(48)}return ${n}\n`;

function fill(folder, count) {
  for (let n = 0; n < count; n++) {
    if (n % 100 === 0) mkdirSync(`${folder}/m${n / 100}`, { recursive: true });
    writeFileSync(`${folder}/${pathOf(n)}`, contentOf(n));
  }
}

export default async function (t) {
  for (const count of [1000, 10_000, 100_000]) await onLocalStack(t, count);
  await overSlowNetwork(t);
}

async function onLocalStack(t, count) {
  const home = await Home.create(t);
  const show = (title, sides, options) => compare(`${count} files: ${title}`, sides, options);
  const timed =
    (program, ...args) =>
    () =>
      time(() => home.run(program, args));
  fill(home.project, count);
  await home.run("zeromind", ["call", "--local", "world_create", '{"name":"w"}']);
  const sync = (folder) => timed("zeromind", "sync", folder, "--local", "--world", "w");
  const rsync = timed("rsync", "-a", "--exclude=.git", "./", home.path("copy"));
  await show("all up", { zeromind: sync(".") }, { rounds: 1 });
  await show("all down", { rsync, zeromind: sync(home.path("export")) }, { rounds: 1 });
  await show("unchanged", { rsync, zeromind: timed("zeromind", "sync") });

  const peak = async () => {
    const server = await Server.start(home, [process.env.ZEROMIND_BIN]);
    await server.call("world_sync");
    const memory = server.peakMemory();
    return server.stop().then(() => memory);
  };
  await show("peak memory, unchanged", { zeromind: peak }, { rounds: 1, unit: "MiB" });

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
  await show("from a save to the world, watching", { zeromind: save }, { rounds: 21 });
  await watch.stop();
}

async function overSlowNetwork(t) {
  const [home, count, secret] = [await Home.create(t), 1000, "ins_sec_bench"];
  fill(home.project, count);
  const line = (n) =>
    `${createHash("sha256").update(contentOf(n)).digest("hex")}  /zero/source/${pathOf(n)}\n`;
  const listing = Array.from({ length: count }, (_, n) => line(n)).join("");
  const replies = {
    shell: { result: { stdout: `${listing}end-of-listing\n`, exitCode: 0 } },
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
