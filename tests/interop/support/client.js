// The official TypeScript MCP client, and the `zeromind local` that its server talks to.

import assert from "node:assert/strict";
import { EventEmitter, on } from "node:events";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

/** Starts `zeromind local` on `address`, by default a free port. */
export async function startLocalStack(home, address = "127.0.0.1:0") {
  const { stdout, stderr, stop } = home.start("zeromind", ["local", "--listen", address]);
  for await (const line of createInterface(stdout)) return { url: new URL(line), stop };
  assert.fail(`zeromind local printed no URL:\n${await stderr}`);
}

/** Starts a bare `zeromind` for `issuer` and connects to it. `options` are the client's own. */
export async function connect(t, home, issuer, options) {
  const client = new Client({ name: "interop", version: "1.0.0" }, options);
  const events = new EventEmitter();
  const notifications = on(events, "notification");
  client.fallbackNotificationHandler = async (message) => events.emit("notification", message);
  t.after(() => client.close());
  await client.connect(
    new StdioClientTransport({
      command: "zeromind",
      cwd: home.project,
      env: { ...home.env, ZEROMIND_ISSUER: issuer.origin },
    }),
  );

  return {
    client,

    /** Calls a tool that must succeed, and gives the JSON of its one text block. */
    async call(name, args = {}) {
      const { content, isError } = await client.callTool({ name, arguments: args });
      assert.ok(!isError, `${name} failed: ${JSON.stringify(content)}`);
      assert.equal(content.length, 1);
      return JSON.parse(content[0].text);
    },

    /** The params of the next notification with this method, even if it has already come. */
    async notified(method) {
      for (;;) {
        const [message] = (await notifications.next()).value;
        if (message.method === method) return message.params;
      }
    },
  };
}
