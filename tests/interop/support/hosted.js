// A service on loopback with an MCP endpoint and one open engine, and no bridge or library routes.
// It lists the same tools as the service of the Rust tests.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { listen } from "./loopback.js";

const CATALOGUE = new URL("../../e2e/support/hosted/catalogue.jsonl", import.meta.url);
const TOOLS = readFileSync(CATALOGUE, "utf8").trim().split("\n").map(JSON.parse);
const WORLD = { guid: "wld_meadow", name: "meadow", default_branch: "main" };
const ENGINE = { session_id: "ses_1", world_guid: WORLD.guid, branch: "main", drivable: true };
const HELLO = {
  protocolVersion: "2025-06-18",
  capabilities: { tools: {} },
  serverInfo: { name: "stand-in", version: "1" },
};

/** One grey pixel. */
export const PICTURE =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==";

const data = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const refusal = (text) => ({ isError: true, content: [{ type: "text", text }] });

/**
 * It takes `secret` alone, and `latency` ms over a call. `calls` has each tool call, and `paths`
 * each request's path. `replies` has the results of engine tools, by name, in place of the usual.
 */
export async function startHostedService(
  t,
  { secret, picture = PICTURE, latency = 0, replies = {} },
) {
  const [calls, paths] = [[], new Set()];
  let holder;

  const inEngine = {
    execute: () => data({ result: 338350, state: { mode: "edit" } }),
    play: () => data({ mode: "play", paused: false }),
    write_file: () => data({ bytes: 1 }),
    capture: () => ({ content: [{ type: "image", mimeType: "image/png", data: picture }] }),
  };

  function run(name, thread) {
    const isClaimed = holder !== undefined && holder !== thread;
    if (name === "zeromind.search") return data({ hits: [{ guid: "ast_oak", name: "Old oak" }] });
    if (name === "world.list") return data({ worlds: [WORLD] });
    if (name === "session.list") {
      const pinned = holder === thread ? ENGINE.session_id : null;
      return data({ sessions: [{ ...ENGINE, claimed_by_another: isClaimed }], pinned });
    }
    if (name === "world.disconnect") {
      if (!isClaimed) holder = undefined;
      return data({ disconnected: true });
    }
    if (isClaimed) return refusal("Another conversation holds the engine.");
    holder = thread;
    if (name.endsWith(".connect")) return data({ connected: true, ...ENGINE });
    if (replies[name]) return data(replies[name]);
    return inEngine[name]?.() ?? refusal(`${name} is not part of this stand-in.`);
  }

  const server = createServer(async (request, response) => {
    const answer = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    paths.add(request.url);
    if (request.headers.authorization !== `Bearer ${secret}`) {
      return answer(401, { error: "invalid_token" });
    }
    if (request.url.endsWith("/link-status")) return answer(200, { status: "approved" });
    if (request.url === "/v1/me") return answer(200, { user: { id: "usr_1", is_agent: true } });
    if (request.url !== "/mcp") return answer(404, {});
    if (request.method !== "POST") return answer(405, {});
    const { id, method, params } = await json(request);
    const succeed = (result) => answer(200, { jsonrpc: "2.0", id, result });
    if (id === undefined) return response.writeHead(202).end();
    if (method === "initialize") return succeed(HELLO);
    if (method === "tools/list") return succeed({ tools: TOOLS });
    const [name, thread] = [params.name, params._meta?.threadId ?? "unnamed"];
    calls.push({ name, thread });
    if (latency > 0) await setTimeout(latency);
    succeed(run(name, thread));
  });
  t.after(() => server.closeAllConnections());
  return { url: await listen(t, server), calls, paths };
}
