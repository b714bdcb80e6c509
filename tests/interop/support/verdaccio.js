// A real npm registry on loopback. It has no uplink, so it holds only what a test publishes.

import assert from "node:assert/strict";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { newNode } from "../harnesses/new-node.js";
import { Home } from "./home.js";
import { npmProgram } from "./packages.js";
import { useRegistry } from "./registry.js";
import { writeFiles } from "./scenarios.js";

/** Gives the registry's URL, and a home whose npm may publish there. */
export async function startVerdaccio(t) {
  const verdaccio = npmProgram("verdaccio@6.8.0", "verdaccio", newNode());
  const home = await Home.create(t);
  const address = `127.0.0.1:${await freePort()}`;
  const config = {
    listen: address,
    storage: home.path("storage"),
    auth: { htpasswd: { file: home.path("htpasswd") } },
    packages: { "**": { access: "$all", publish: "$all" } },
    max_body_size: "1000mb",
    web: { enable: false },
    log: { type: "stderr", level: "error" },
  };
  writeFiles(home, { "verdaccio.yaml": JSON.stringify(config) });
  const server = home.start(newNode(), [verdaccio, "--config", home.path("verdaccio.yaml")]);
  server.stdout.resume();

  const url = `http://${address}`;
  while (!(await fetch(`${url}/-/ping`).catch(() => undefined))) {
    const status = await Promise.race([server.exited, sleep(100)]);
    if (status !== undefined) assert.fail(`verdaccio ended with ${status}\n${await server.stderr}`);
  }
  useRegistry(home, url);
  // npm refuses to publish without a token, though this registry asks for none.
  appendFileSync(home.path(".npmrc"), `//${address}/:_authToken=unused\n`);
  return { url, home };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
