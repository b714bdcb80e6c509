// `install` and `uninstall` of the Windows build, in the profile that wine gives its user.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Home } from "../interop/support/home.js";
import { test } from "../interop/support/test.js";
import { assertRunsLuau, connectTo, locate, WINE } from "./support.js";

/** A user's configs, with the line ends and byte order mark that Windows editors leave. */
const CONFIGS = {
  "claude-desktop": [
    "%APPDATA%\\Claude\\claude_desktop_config.json",
    '{\r\n  "mcpServers": {\r\n    "notes": { "command": "notes.exe" }\r\n  }\r\n}\r\n',
  ],
  zed: ["%APPDATA%\\Zed\\settings.json", '\uFEFF// Mine\r\n{\r\n\t"theme": "One Dark",\r\n}\r\n'],
  goose: ["%APPDATA%\\Block\\goose\\config\\config.yaml", "# Mine\r\nGOOSE_MODE: approve\r\n"],
  hermes: ["%LOCALAPPDATA%\\hermes\\config.yaml", "model: small # Mine\r\n"],
  codex: ["%USERPROFILE%\\.codex\\config.toml", '# Mine\r\nmodel = "small"\r\n'],
};

test("install writes to Windows paths a command that starts, and uninstall restores", async (t) => {
  const home = await Home.create(t);
  const program = await locate(home, "%USERPROFILE%\\.zeromind\\bin\\zeromind.exe");
  const files = {};
  for (const [harness, [path, text]] of Object.entries(CONFIGS)) {
    files[harness] = (await locate(home, path)).unix;
    mkdirSync(dirname(files[harness]), { recursive: true });
    writeFileSync(files[harness], text);
  }
  const read = (harness) => readFileSync(files[harness], "utf8");
  const harnesses = Object.keys(CONFIGS);

  await home.run("zeromind", ["install", ...harnesses, "--local"]);
  for (const harness of harnesses) {
    const text = read(harness);
    assert.ok(text.replaceAll("\\\\", "\\").includes(program.windows), `${harness} has:\n${text}`);
    assert.doesNotMatch(text, /(?<!\r)\n/, `${harness} has mixed line ends`);
  }

  const { command, args, env } = JSON.parse(read("claude-desktop")).mcpServers.zeromind;
  assert.equal(command, program.windows);
  const server = await connectTo(t, home, [WINE, command, ...args], { env });
  await assertRunsLuau(server);
  assert.ok(existsSync((await locate(home, "%APPDATA%\\zeromind\\local")).unix));

  // The server still runs, as it does while its harness is open.
  const { stdout } = await home.run("zeromind", ["uninstall", "--all"]);
  assert.ok(stdout.includes("~\\AppData\\Roaming\\Zed\\settings.json"), stdout);
  assert.ok(!existsSync(program.unix), "the copy of the program is still there");
  for (const [harness, [, text]] of Object.entries(CONFIGS)) assert.equal(read(harness), text);
  await server.client.close();
});
