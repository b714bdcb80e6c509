// Opens the working folder with the Cursor SDK that its argument names, until it is told to end.

import { once } from "node:events";
import { createRequire } from "node:module";

const { createAgentPlatform } = createRequire(import.meta.url)(process.argv[2]);
const ended = once(process, "SIGTERM");
const keepAlive = setInterval(() => {}, 60_000);

const platform = await createAgentPlatform({});
const release = await platform.prewarmLocalWorkspace({
  model: { id: "unused" },
  local: { cwd: process.cwd(), settingSources: ["user", "project"] },
});

await ended;
await release();
clearInterval(keepAlive);
