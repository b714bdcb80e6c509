// The stdio server against a service on loopback: round trips, memory, uploads and tokens.

import { Home } from "../../interop/support/home.js";
import { startService } from "../../interop/support/service.js";
import { countTokens, servers } from "../baselines/index.js";
import { Server } from "../client.js";
import { compare, dropFromCache, mapSides, roundTrip, time } from "../measure.js";
import { replies } from "../replies.js";
import { timedUpload } from "../upload.js";

export default async function (t, { peer }) {
  const [quick, slow] = [
    await startService(t, { replies }),
    await startService(t, { latency: 20 }),
  ];
  const files = await Home.create(t);

  /** Gives each side a new, attached server, and takes what `work` returns as its sample. */
  const measure = (title, work, { service = quick, ...options } = {}) => {
    const side = (command) => async () => {
      const home = await Home.create(t);
      if (options.unit === "MiB") dropFromCache(command[0]);
      const attach = async () => {
        const server = await Server.start(home, command, { ZEROMIND_ISSUER: service.url });
        await server.call("world.connect", { name: "snowboard" });
        return server;
      };
      const server = await attach();
      return work(server, attach).finally(() => server.stop());
    };
    return compare(title, mapSides(servers(peer), side), { rounds: 5, ...options });
  };

  const execute = (server) =>
    roundTrip(500, () => server.call("execute", { code: "return 6 * 7" }));
  await measure("execute round trip", execute);
  await measure("the same, from a second window", async (_, attach) => {
    const second = await attach();
    return execute(second).finally(() => second.stop());
  });
  await measure("zeromind.search round trip", (server) =>
    roundTrip(500, () => server.call("zeromind.search", { q: "terrain" })),
  );
  await measure("capture of 4 MiB", (server) => roundTrip(9, () => server.call("capture")));
  await measure(
    "peak memory after 500 calls",
    (server) => execute(server).then(() => server.peakMemory()),
    { unit: "MiB" },
  );

  const upload = (count, bytes) => timedUpload(files, count, bytes);
  await measure("upload 300 × 8 KiB, latency 20 ms", upload(300, 8192), {
    service: slow,
    rounds: 3,
  });
  await measure("upload 1,000 × 1 KiB", upload(1000, 1024), { rounds: 3 });
  await measure("upload 10,000 × 1 KiB", upload(10_000, 1024), { rounds: 3 });
  const large = upload(1, 48 << 20);
  await measure(
    "peak memory uploading 48 MiB",
    (server) => large(server).then(() => server.peakMemory()),
    { unit: "MiB", rounds: 3 },
  );

  for (const count of [100, 1000]) {
    const watch = async (server) => {
      for (let n = 0; n < count; n++)
        await server.call("watch", { expr: `return x${n}`, matcher: { equals: 0 }, poll_ms: 250 });
    };
    await measure(`start ${count} watchers`, (server) => time(() => watch(server)), { rounds: 3 });
    await measure(
      "execute round trip beside them",
      (server) => watch(server).then(() => execute(server)),
      { rounds: 3 },
    );
    await measure(
      "peak memory with them",
      (server) => watch(server).then(() => server.peakMemory()),
      { rounds: 1, unit: "MiB" },
    );
  }

  const firstText = async (server) => {
    const { tools } = await server.request("tools/list");
    const status = await server.call("auth_status");
    const shown = tools.map(({ name, description, inputSchema }) => ({
      name,
      description,
      inputSchema,
    }));
    return countTokens(JSON.stringify(shown) + server.hello.instructions + status.text);
  };
  await measure("listing, instructions and first auth_status", firstText, {
    unit: "tokens",
    rounds: 1,
  });
}
