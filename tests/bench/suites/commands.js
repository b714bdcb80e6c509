// Each command that works on a world or a project, from spawn to exit, at two sizes.

import { Home } from "../../interop/support/home.js";
import { writeFiles } from "../../interop/support/scenarios.js";
import { compare, time } from "../measure.js";

const SIZES = [10, 5000];
const FILES_A_MODULE = 10;

/** A synced, pushed project with `count` files. Each module has one file of tests. */
async function project(t, count) {
  const home = await Home.create(t);
  for (let n = 0; n < count; n++) {
    const [module, file] = [Math.floor(n / FILES_A_MODULE), n % FILES_A_MODULE];
    const [name, text] =
      file === 0
        ? ["init.test", `return { adds = function() assert(require("./part1") == ${n + 1}) end }`]
        : [`part${file}`, `return ${n}`];
    writeFiles(home, { [`project/m${module}.module/${name}.luau`]: `${text}\n` });
  }
  const zeromind = (...args) => home.run("zeromind", args);
  await zeromind("call", "--local", "world_create", '{"name": "bench"}');
  await zeromind("sync", "--local", "--world", "bench");
  await zeromind("bash", "-c", "zm add . && zm commit -m First && zm push");
  await zeromind("install", "claude", "codex", "--project", "--local");
  await home.run("git", ["add", "--all"]);
  return { zeromind, save: (text) => writeFiles(home, { "project/m0.module/part2.luau": text }) };
}

export default async function (t) {
  const projects = await Promise.all(SIZES.map((count) => project(t, count)));
  let edits = 0;
  const measure = (title, args, prepare) => {
    const side = (project) => async () => {
      await prepare?.(project);
      return time(() => project.zeromind(...args));
    };
    const sides = projects.map((project, at) => [`${SIZES[at]} files`, side(project)]);
    return compare(title, Object.fromEntries(sides), { rounds: 5 });
  };
  const edit = ({ save }) => save(`return ${edits++}\n`);
  const editInWorld = ({ zeromind }) =>
    zeromind("bash", "-c", `echo ${edits++} >m0.module/notes.txt`);
  const shell = (line, prepare) => measure(`bash -c '${line}'`, ["bash", "-c", line], prepare);

  await measure("run", ["run", "return 1"]);
  await measure("sync of one change", ["sync"], edit);
  await measure("call world_sync", ["call", "world_sync"], edit);
  await measure("upload", ["upload", ".", "--to", "/tmp/copy"]);
  await measure("test", ["test"]);
  await measure("call luau_test", ["call", "luau_test"]);
  for (const line of ["zm status", "zm diff", "zm undo", "zm log", "zm deps"]) {
    await shell(line, editInWorld);
  }
  await shell("zm add . && zm commit -m More && zm push", editInWorld);
  await measure("status", ["status", "--local"]);
  await measure("doctor --project", ["doctor", "--project"]);
  await measure("update --project", ["update", "--project"]);
}
