// The HTTP transport, with clients that call at the same time.

import assert from "node:assert/strict";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { Home } from "../../interop/support/home.js";
import { startService } from "../../interop/support/service.js";
import { HELLO } from "../client.js";
import { compare, time } from "../measure.js";

const CALLS = 2000;

export default async function (t) {
  const home = await Home.create(t);
  const env = { ZEROMIND_ISSUER: (await startService(t)).url, ZEROMIND_HTTP_TOKEN: "bench" };
  const { stdout } = home.start(
    "zeromind",
    ["serve", "--transport", "http", "--listen", "127.0.0.1:0"],
    env,
  );
  const [url] = await once(createInterface(stdout), "line");
  const agent = new Agent({ keepAlive: true });
  t.after(() => agent.destroy());

  for (const count of [1, 5, 50]) {
    const clients = await Promise.all(Array.from({ length: count }, () => attach(url, agent)));
    const work = async (call) => {
      for (let n = 0; n < CALLS / count; n++)
        assert.match(await call("execute", { code: "return 6 * 7" }), /42/);
    };
    const all = () => time(() => Promise.all(clients.map(work)));
    await compare(`${CALLS} executes from ${count} at once`, { zeromind: all }, { rounds: 3 });
  }
}

/** Gives a function that calls tools in a new session, which is attached to the world. */
async function attach(url, agent) {
  const headers = {
    authorization: "Bearer bench",
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
  let id = 0;
  const post = async (message) => {
    const sending = request(url, { method: "POST", agent, headers });
    const [response] = await once(
      sending.end(JSON.stringify({ jsonrpc: "2.0", ...message })),
      "response",
    );
    headers["mcp-session-id"] ??= response.headers["mcp-session-id"];
    return text(response);
  };
  const call = (name, args) =>
    post({ id: ++id, method: "tools/call", params: { name, arguments: args } });
  await post({ id, method: "initialize", params: HELLO });
  await post({ method: "notifications/initialized" });
  await call("world_connect", { name: "snowboard" });
  return call;
}
