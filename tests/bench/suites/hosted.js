// A call through the server, against the same call made straight to the service's MCP endpoint.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Home } from "../../interop/support/home.js";
import { startService } from "../../interop/support/service.js";
import { servers } from "../baselines/index.js";
import { Server } from "../client.js";
import { compare, dropFromCache, mapSides, roundTrip, time } from "../measure.js";
import { replies } from "../replies.js";
import { timedUpload } from "../upload.js";

const SECRET = "ins_sec_bench";
const SCRIPT = { code: "return 6 * 7" };

export default async function (t) {
  const quick = await startService(t, { isHosted: true, replies });
  const slow = await startService(t, { isHosted: true, latency: 20 });
  const ours = servers().zeromind;
  const home = await Home.create(t);
  const envOf = ({ url }) => ({ ZEROMIND_ISSUER: url, ZEROMIND_INSTALL_SECRET: SECRET });

  /** Both sides use the official client, as a harness with a remote or a local entry would. */
  const measure = (title, service, work, rounds = 5) => {
    const headers = { authorization: `Bearer ${SECRET}` };
    const transports = {
      direct: () =>
        new StreamableHTTPClientTransport(new URL(`${service.url}/mcp`), {
          requestInit: { headers },
        }),
      zeromind: () =>
        new StdioClientTransport({
          command: ours[0],
          cwd: home.project,
          env: { ...home.env, ...envOf(service) },
        }),
    };
    const side = (transport) => async () => {
      const client = new Client({ name: "bench", version: "1" });
      await client.connect(transport());
      const call = async (name, args) =>
        assert.ok(!(await client.callTool({ name, arguments: args })).isError, name);
      await call("world.connect", { world: "wld_snow" });
      const sample = await work(call);
      await call("world.disconnect", {});
      return client.close().then(() => sample);
    };
    return compare(title, mapSides(transports, side), { rounds });
  };
  const repeat = (count, name, args) => (call) => roundTrip(count, () => call(name, args));
  await measure("execute round trip", quick, repeat(1000, "execute", SCRIPT));
  await measure("zeromind.search round trip", quick, repeat(1000, "zeromind.search", { q: "a" }));
  await measure("capture of 4 MiB", quick, repeat(9, "capture", {}));
  await measure("execute, latency 20 ms", slow, repeat(50, "execute", SCRIPT));
  const afterPause = (name, args) => async (call) => {
    await call(name, args);
    return setTimeout(1000).then(() => time(() => call(name, args)));
  };
  await measure("the same, after a pause", slow, afterPause("execute", SCRIPT));
  await measure("a read after a pause", slow, afterPause("capture", {}));

  const attached = (service, work) => async () => {
    const server = await Server.start(await Home.create(t), ours, envOf(service));
    await server.call("world.connect", { world: "wld_snow" });
    return work(server).finally(() => server.stop());
  };
  const [many, large] = [timedUpload(home, 300, 8192), timedUpload(home, 1, 48 << 20)];
  await compare("upload 300 × 8 KiB, latency 20 ms", { zeromind: attached(slow, many) });
  const memory = (server) => large(server).then(() => server.peakMemory());
  dropFromCache(ours[0]);
  await compare(
    "peak memory uploading 48 MiB",
    { zeromind: attached(quick, memory) },
    { unit: "MiB", rounds: 3 },
  );

  const env = envOf(quick);
  const start = (variables) => async () => {
    let server;
    const taken = await time(async () => {
      server = await Server.start(home, ours, variables);
      await server.request("tools/list");
    });
    return server.stop().then(() => taken);
  };
  const sides = {
    zeromind: start(env),
    "with no catalogue": start({ ...env, ZEROMIND_ENGINE_ROUTE: "bridge" }),
  };
  await compare("start with the service's catalogue on disk", sides, { rounds: 41 });
}
