// The official MCP conformance suite, against `zeromind serve --transport http`.

import assert from "node:assert/strict";
import { createServer, request } from "node:http";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream";
import { fileURLToPath } from "node:url";
import { Home } from "./support/home.js";
import { listen } from "./support/loopback.js";
import { condaProgram, npmProgram } from "./support/packages.js";
import { test } from "./support/test.js";

const TOKEN = "conformance";
const SUITES = { "2025-11-25": "0.1.16", "2026-07-28": "0.2.0-alpha.12" };

for (const [revision, version] of Object.entries(SUITES)) {
  test(`revision ${revision} conforms wherever the suite needs no fixture`, async (t) => {
    // The suite does not run on Node.js 20.
    const node = condaProgram("nodejs=22.22.3", "node");
    const suite = npmProgram(`@modelcontextprotocol/conformance@${version}`, "conformance", node);
    const home = await Home.create(t);
    const proxy = await listen(t, addingToken(await serve(home)));
    const baseline = fileURLToPath(new URL(`conformance/${revision}.yml`, import.meta.url));

    // It fails on any other failure, and on an expected one that passes.
    const { stdout } = await home.run(node, [
      ...[suite, "server", "--url", `${proxy}/mcp`, "--suite", "all"],
      ...["--spec-version", revision, "--expected-failures", baseline],
    ]);
    assert.match(stdout, /✓ tools-list/);
    t.diagnostic(stdout.match(/^Total.*/m)?.[0]);
  });
}

async function serve(home) {
  const args = ["serve", "--local", "--transport", "http", "--listen", "127.0.0.1:0"];
  const { stdout, stderr } = home.start("zeromind", args, { ZEROMIND_HTTP_TOKEN: TOKEN });
  for await (const url of createInterface(stdout)) return url;
  assert.fail(`zeromind serve printed no URL:\n${await stderr}`);
}

/** The suite cannot send a token. Every other header, Host too, passes as it is. */
function addingToken(url) {
  return createServer((incoming, outgoing) => {
    const headers = [...incoming.rawHeaders, "Authorization", `Bearer ${TOKEN}`];
    const forwarded = request(url, { method: incoming.method, headers }, (reply) => {
      outgoing.writeHead(reply.statusCode, reply.headers).flushHeaders();
      pipeline(reply, outgoing, () => {});
    });
    forwarded.on("error", () => outgoing.destroy());
    outgoing.on("close", () => forwarded.destroy());
    incoming.pipe(forwarded);
  });
}
