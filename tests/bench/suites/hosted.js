// A call through the server, against the same call made straight to the service's MCP endpoint.

import { Agent, request } from "node:http";
import { json } from "node:stream/consumers";
import { Home } from "../../interop/support/home.js";
import { startHostedService } from "../../interop/support/hosted.js";
import { servers } from "../baselines/index.js";
import { Server } from "../client.js";
import { compare, roundTrip, time } from "../measure.js";

const SECRET = "ins_sec_bench";
const CALLS = [
  ["execute", { code: "return 6 * 7" }, 1000],
  ["zeromind.search", { q: "terrain" }, 1000],
  ["capture", {}, 15],
];

export default async function (t) {
  const picture = Buffer.alloc(4 << 20, "picture").toString("base64");
  const service = await startHostedService(t, { secret: SECRET, picture });
  const env = { ZEROMIND_ISSUER: service.url, ZEROMIND_INSTALL_SECRET: SECRET };
  const [ours] = Object.values(servers());
  const home = await Home.create(t);
  const agent = new Agent({ keepAlive: true });
  t.after(() => agent.destroy());

  /** Node's own HTTP client, which is quicker than `fetch` and than any MCP SDK. */
  const direct = (name, args) =>
    new Promise((resolve, reject) => {
      const headers = { authorization: `Bearer ${SECRET}`, "content-type": "application/json" };
      const params = { name, arguments: args, _meta: { threadId: "direct" } };
      request(`${service.url}/mcp`, { method: "POST", agent, headers }, (reply) =>
        resolve(json(reply)),
      )
        .on("error", reject)
        .end(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }));
    });

  for (const [name, args, count] of CALLS) {
    const sides = {
      zeromind: async () => {
        const server = await Server.start(home, ours, env);
        await server.call("world.connect", { name: "meadow" });
        return roundTrip(count, () => server.call(name, args)).finally(() => server.stop());
      },
      direct: () =>
        roundTrip(count, () => direct(name, args)).finally(() => direct("world.disconnect", {})),
    };
    await compare(`hosted ${name} round trip`, sides, { rounds: 5 });
  }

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
