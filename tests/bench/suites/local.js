// The embedded local stack, with a library of growing size.

import assert from "node:assert/strict";
import { Home } from "../../interop/support/home.js";
import { Server } from "../client.js";
import { compare, roundTrip, time } from "../measure.js";

const ASSETS_A_WORLD = 1000;

/** Luau that writes `count` modules. Each has one rare word, one common word and one that all have. */
const modules = (first, count) => `
  for n = ${first}, ${first + count - 1} do
    vfs.write("/source/m" .. n .. "/init.luau", "-- rare" .. n .. " common" .. n % 100 .. " everywhere\\nreturn " .. n)
    if n % 100 == 0 then task.wait() end
  end`;

export default async function (t) {
  const home = await Home.create(t);
  const start = () => Server.start(home, [process.env.ZEROMIND_BIN, "serve", "--local"]);
  const server = await start();
  t.after(() => server.stop());
  const json = async (tool, args) => JSON.parse((await server.call(tool, args)).text);
  const show = (title, work) => compare(title, { zeromind: work }, { rounds: 5 });

  let assets = 0;
  for (const size of [100, 10_000, 100_000]) {
    while (assets < size) {
      const [name, count] = [`w${assets}`, Math.min(ASSETS_A_WORLD, size - assets)];
      await server.call("world_create", { name, public: true });
      await server.call("world_connect", { name });
      const { _meta: task } = await json("execute", { code: modules(assets, count) });
      if (task) assert.equal((await json("wait", { id: task.watcher_id })).state, "fired");
      assert.equal(
        (await json("bash", { command: "zm add . && zm commit -m all && zm push >/dev/null" }))
          .exit_code,
        0,
      );
      await server.call("world_disconnect");
      assets += count;
    }
    for (const [q, total] of [
      ["rare7", 1],
      ["common7", size / 100],
      ["everywhere", size],
    ]) {
      assert.ok((await json("zeromind_search", { q })).total >= total);
      await show(`search ${size} assets for ${q}`, () =>
        roundTrip(9, () => server.call("zeromind_search", { q })),
      );
    }
    await show(`spawn to first execute, ${size} assets`, async () => {
      let other;
      const took = await time(async () => {
        other = await start();
        await other.call("world_connect", { name: "w0" });
        await other.call("execute", { code: "return 1" });
      });
      await other.stop();
      return took;
    });
  }
  await server.call("world_connect", { name: "w0" });
  await show("execute round trip", () =>
    roundTrip(500, () => server.call("execute", { code: "return 6 * 7" })),
  );
}
