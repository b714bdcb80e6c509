// The local engine, in worlds of growing size.

import assert from "node:assert/strict";
import { Home } from "../../interop/support/home.js";
import { Server } from "../client.js";
import { compare, mapSides, roundTrip, time } from "../measure.js";

const SIZES = { "1,000 files": 1000, "100,000 files": 100_000 };

const fill = (count) => `
  for n = 1, ${count} do
    vfs.write(\`/source/m{n // 100}.module/f{n}.luau\`, \`return {n}\`)
    if n % 1000 == 0 then task.wait() end
  end`;

export default async function (t) {
  const home = await Home.create(t);
  const worlds = {};
  for (const [name, count] of Object.entries(SIZES)) {
    const server = await Server.start(home, [process.env.ZEROMIND_BIN, "serve", "--local"]);
    t.after(() => server.stop());
    await server.call("world_create", { name });
    await server.call("world_connect", { name });
    const { _meta: task } = JSON.parse((await server.call("execute", { code: fill(count) })).text);
    if (task) await server.call("wait", { id: task.watcher_id });
    await shell(server, "zm add . && zm commit -m all && zm push > /dev/null");
    worlds[name] = server;
  }
  const show = (title, work) =>
    compare(
      title,
      mapSides(worlds, (server) => () => work(server)),
      { rounds: 5 },
    );
  const showCall = (title, tool, args) =>
    show(title, (server) => roundTrip(200, () => server.call(tool, args)));
  const showCommand = (command) => show(command, (server) => time(() => shell(server, command)));

  let version = 0;
  await showCall("execute", "execute", { code: "return 6 * 7" });
  await show("100 writes of Luau and an undo", (server) =>
    time(async () => {
      for (let n = 0; n < 100; n++) {
        await server.call("write_file", {
          path: `m1.module/f${n}.luau`,
          content: `return ${version++}`,
        });
      }
      await shell(server, "zm undo");
    }),
  );
  await showCall("40 calls in one use_tool", "use_tool", {
    calls: Array(40).fill({ tool: "tasks.list" }),
  });
  await showCall("search_tools", "search_tools", {});
  await showCall("bash: echo", "bash", { command: "echo a" });
  await showCommand("grep -r 'return 77$' . | sort");
  await showCommand("zm status > /dev/null");
  await showCommand("echo $RANDOM > m1.module/a; zm add .; zm commit -m a");
  await showCommand("zm push > /dev/null");
  await showCommand("rm -r /source/* && zm undo");
}

async function shell(server, command) {
  const reply = JSON.parse((await server.call("bash", { command })).text);
  assert.equal(reply.exit_code, 0, `${command}: ${reply.stderr}`);
}
