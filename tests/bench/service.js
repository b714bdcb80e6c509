// A stand-in for the service and one open tab, in the measuring process.

import { once } from "node:events";
import { createServer } from "node:http";
import { listen } from "../interop/support/loopback.js";
import { library } from "./baselines/index.js";

const WORLD = { guid: "wld_bench", name: "bench", is_public: false, owner_user_id: "usr_1" };
const HITS = Array.from({ length: 10 }, (_, n) => ({
  asset_guid: `ast_${n}`,
  kind: "module",
  display_name: `Terrain ${n}`,
  matched_chunks: [{ path: "init.luau", text: "local height = noise(x, z) ".repeat(8) }],
}));

const REPLIES = {
  register: { install_id: "ins_1", install_secret: "sec_1" },
  "link-status": { status: "approved", user_id: "usr_1" },
  worlds: { worlds: [WORLD] },
  discover: { hits: HITS, total: 10, limit: 10, offset: 0, ranking: { mode: "bm25" } },
};

/** `latency` is how long the engine takes over a write, in ms. */
export async function startService(t, { latency = 0 } = {}) {
  const { WebSocketServer } = library("ws@8.18.3");
  const picture = Buffer.alloc(4 << 20, "picture").toString("base64");
  const results = {
    capture: JSON.stringify({ type: "image", mimeType: "image/png", data: picture }),
    write_file: JSON.stringify({ ok: true }),
    execute: JSON.stringify({ result: 42, state: { mode: "edit", paused: true } }),
  };
  const http = createServer(async (request, response) => {
    await once(request.resume(), "end");
    const reply = REPLIES[new URL(request.url, "http://service").pathname.split("/").at(-1)];
    response.writeHead(reply ? 200 : 404, { "content-type": "application/json" });
    response.end(JSON.stringify(reply ?? {}));
  });
  new WebSocketServer({ server: http, maxPayload: 0 }).on("connection", (socket) => {
    socket.on("error", () => socket.terminate());
    socket.send(
      JSON.stringify({ type: "session.opened", world_guid: WORLD.guid, session_id: "ses_1" }),
    );
    socket.on("message", (frame) => {
      const { id, method } = JSON.parse(frame);
      const answer = () =>
        socket.send(
          `{"type":"rpc.response","id":${JSON.stringify(id)},"result":${results[method]}}`,
        );
      if (method === "write_file" && latency > 0) setTimeout(answer, latency);
      else answer();
    });
  });
  t.after(() => http.closeAllConnections());
  return { url: await listen(t, http) };
}
