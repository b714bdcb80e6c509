// The least that a server on the official TypeScript SDK can be. It runs beside that package.

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const server = new McpServer({ name: "minimal", version: "1.0.0" });
server.registerTool("noop", { description: "Does nothing." }, () => ({ content: [] }));
await server.connect(new StdioServerTransport());
