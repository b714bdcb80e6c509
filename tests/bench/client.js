// The least that an MCP client can do, so that the figures are the server's.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";

export const HELLO = {
  protocolVersion: "2025-11-25",
  capabilities: {},
  clientInfo: { name: "bench", version: "1" },
};

export class Server {
  #process;
  #waiting = new Map();
  #lastId = 0;

  /** Spawns `command` and completes the handshake. */
  static async start(home, [program, ...args], env) {
    const server = new Server();
    server.#process = spawn(program, args, {
      cwd: home.project,
      env: { ...home.env, ...env },
      stdio: ["pipe", "pipe", "inherit"],
    });
    server.#read();
    server.hello = await server.request("initialize", HELLO);
    server.#write({ method: "notifications/initialized" });
    return server;
  }

  request(method, params = {}) {
    const id = ++this.#lastId;
    this.#write({ method, params, id });
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  /** The first block of a call that must succeed. */
  async call(name, args = {}) {
    const { content, isError } = await this.request("tools/call", { name, arguments: args });
    assert.ok(!isError, `${name}: ${content[0].text}`);
    return content[0];
  }

  /** The most memory that the process has held, in MiB. Linux only. */
  peakMemory() {
    const status = readFileSync(`/proc/${this.#process.pid}/status`, "utf8");
    return Number(/VmHWM:\s*(\d+)/.exec(status)[1]) / 1024;
  }

  /** The TypeScript package outlives its input, so it needs the signal. */
  async stop() {
    this.#process.stdin.end();
    this.#process.kill();
    await once(this.#process, "exit");
  }

  #write(message) {
    this.#process.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  #read() {
    let parts = [];
    this.#process.stdout.on("data", (chunk) => {
      let rest = chunk;
      for (let end = rest.indexOf(10); end >= 0; end = rest.indexOf(10)) {
        const { id, result, error } = JSON.parse(Buffer.concat([...parts, rest.subarray(0, end)]));
        [parts, rest] = [[], rest.subarray(end + 1)];
        if (error) this.#waiting.get(id)?.reject(new Error(error.message));
        else this.#waiting.get(id)?.resolve(result);
        this.#waiting.delete(id);
      }
      parts.push(rest);
    });
  }
}
