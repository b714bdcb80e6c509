// What a copy of zeromind must do, however it was installed.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Home } from "./home.js";

/** A throwaway home without the binary under test on its PATH. */
export async function homeWithoutZeromind(t) {
  const home = await Home.create(t);
  rmSync(home.path("bin/zeromind"));
  return home;
}

/** The copy at `program` sets up an agent, whose entry then starts a server that runs Luau. */
export async function assertDoesTheJob(home, program) {
  await home.run(program, ["setup", "--local", "--yes", "--harness", "cursor"]);
  const { command, args, env } = JSON.parse(home.read(".cursor/mcp.json")).mcpServers.zeromind;

  const client = new Client({ name: "interop", version: "1.0.0" });
  try {
    await client.connect(new StdioClientTransport({ command, args, env: { ...home.env, ...env } }));
    await client.callTool({ name: "world_create", arguments: { name: "Installed" } });
    await client.callTool({ name: "world_connect", arguments: { name: "Installed" } });
    const sum = await client.callTool({ name: "execute", arguments: { code: "return 6 * 7" } });
    assert.ok(!sum.isError, sum.content[0].text);
    assert.equal(JSON.parse(sum.content[0].text).result, 42);
  } finally {
    await client.close();
  }
}
