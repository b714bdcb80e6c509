import { once } from "node:events";
import { createServer } from "node:net";

/** Serves on a free loopback port until the test ends, and gives the URL. */
export async function listen(t, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** The URL of a port that hangs up on everyone. As a proxy, it leaves only loopback in reach. */
export function deadEnd(t) {
  const server = createServer((socket) => socket.destroy());
  return listen(t, server);
}
