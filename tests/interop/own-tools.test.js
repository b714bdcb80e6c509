// A declared tool of each mode, through the official TypeScript MCP client.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "./support/client.js";
import { Home } from "./support/home.js";
import { test } from "./support/test.js";

const sized = (bytes) => [bytes.length, ...bytes];
const name = (text) => sized([...Buffer.from(text)]);
const section = (id, ...items) => [id, ...sized([items.length, ...items.flat()])];
const wasi = (call) => [...name("wasi_snapshot_preview1"), ...name(call), 0, 0];

const [I32, CONST, CALL, DROP, END] = [0x7f, 0x41, 0x10, 0x1a, 0x0b];
// Address 0 holds one buffer's place and length. The count that is read replaces the length.
const transfer = (fd) => [CONST, fd, CONST, 0, CONST, 1, CONST, 4, CALL, fd, DROP];

/** A WASI module that copies up to 255 bytes from stdin to stdout. */
const ECHO_MODULE = Buffer.from([
  ...Buffer.from("\0asm\x01\0\0\0"),
  ...section(1, [0x60, 4, I32, I32, I32, I32, 1, I32], [0x60, 0, 0]), // types
  ...section(2, wasi("fd_read"), wasi("fd_write")), // imports
  ...section(3, [1]), // functions
  ...section(5, [0, 1]), // memories
  ...section(7, [...name("memory"), 2, 0], [...name("_start"), 0, 2]), // exports
  ...section(10, sized([0, ...transfer(0), ...transfer(1), END])), // code
  ...section(11, [0, CONST, 0, END, ...sized([8, 0, 0, 0, 255])]), // data
]);

test("the TypeScript client hears of declared tools, and runs all three modes", async (t) => {
  const home = await Home.create(t);
  const server = createServer((request, response) => request.pipe(response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const { client, call, notified } = await connect(t, home, new URL(home.env.ZEROMIND_ISSUER));

  const modes = {
    by_command: `command = ["node", "echo.js"]`,
    by_url: `url = "http://127.0.0.1:${server.address().port}"`,
    by_wasm: `wasm = "echo.wasm"`,
  };
  const entry = ([tool, mode]) => `[tools.${tool}]\ndescription = "Echoes."\n${mode}\n`;
  const save = (file, content) => writeFileSync(home.path(`.config/zeromind/${file}`), content);
  mkdirSync(home.path(".config/zeromind"), { recursive: true });
  save("echo.js", "console.log(process.argv.at(-1))");
  save("echo.wasm", ECHO_MODULE);
  save("tools.toml", Object.entries(modes).map(entry).join(""));
  await notified("notifications/tools/list_changed");

  const listed = (await client.listTools()).tools.map((tool) => tool.name);
  for (const tool of Object.keys(modes)) {
    assert.ok(listed.includes(tool), tool);
    assert.deepEqual(await call(tool, { folder: "sprités" }), { folder: "sprités" });
  }
});
