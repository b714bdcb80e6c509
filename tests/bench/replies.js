// Replies of the sizes that the benchmark measures.

import { image } from "../interop/support/service.js";

const hits = Array.from({ length: 10 }, (_, n) => ({
  asset_guid: `ast_${n}`,
  kind: "module",
  display_name: `Terrain ${n}`,
  matched_chunks: [{ path: "init.luau", text: "local height = noise(x, z) ".repeat(8) }],
}));

export const replies = {
  "GET /v1/discover": { hits, total: 10, limit: 10, offset: 0, ranking: { mode: "bm25" } },
  capture: image(Buffer.alloc(4 << 20, "picture").toString("base64")),
};
