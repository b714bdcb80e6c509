// What is different for people on Windows: npx as a batch file, a space in the profile, and long paths.

import assert from "node:assert/strict";
import { chmodSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Home } from "../interop/support/home.js";
import { powerShell } from "../interop/support/packages.js";
import { test } from "../interop/support/test.js";
import { assertRunsLuau, connectTo, WINE } from "./support.js";

const DRIVE_C = process.env.ZEROMIND_DRIVE_C;
const inWine = (unixPath) => `Z:${unixPath.replaceAll("/", "\\")}`;
const PROGRAM = inWine(process.env.ZEROMIND_EXE);

/** A new user whose profile has a space in its name. Wine sets a profile's variables itself, so a batch file changes them. */
async function userWithSpace(t) {
  const home = await Home.create(t);
  const profile = mkdtempSync(join(DRIVE_C, "users", "First Last "));
  const windows = `C:\\users\\${basename(profile)}`;
  const lines = [
    "@echo off",
    `set "USERPROFILE=${windows}"`,
    `set "APPDATA=${windows}\\AppData\\Roaming"`,
    `set "LOCALAPPDATA=${windows}\\AppData\\Local"`,
    `set "PATH=${inWine(home.path("bin"))};%PATH%"`,
    `"${PROGRAM}" %*`,
  ];
  writeFileSync(home.path("as-user.cmd"), lines.join("\r\n"));
  return {
    home,
    profile,
    zeromind: (...args) => home.run(WINE, ["cmd", "/c", inWine(home.path("as-user.cmd")), ...args]),
    read: (file) => JSON.parse(readFileSync(join(profile, file), "utf8")),
  };
}

test("setup and doctor start an entry through npx.cmd", async (t) => {
  const { home, zeromind } = await userWithSpace(t);
  // The first two arguments are `-y` and the package.
  writeFileSync(home.path("bin/npx.cmd"), `@"${PROGRAM}" %3 %4\r\n`);
  // Node.js puts a script for Git Bash beside it, which Windows cannot start.
  writeFileSync(home.path("bin/npx"), "#!/bin/sh\n");

  const setup = await zeromind("setup", "--yes", "--local", "--project", "--agent", "claude");
  assert.match(setup.stdout + setup.stderr, /Claude Code: .*tools/);
  const { checks } = JSON.parse((await zeromind("doctor", "--json")).stdout);
  assert.equal(checks.find(({ check }) => check === "handshake").status, "passed");
});

test("Auggie's entry starts as one line of cmd, without a quote", async (t) => {
  const { home, zeromind, read } = await userWithSpace(t);
  await zeromind("install", "auggie", "--local");
  const { command, args, env } = read(".augment/settings.json").mcpServers.zeromind;
  const line = [command, ...args].join(" ");
  await assertRunsLuau(await connectTo(t, home, [WINE, "cmd.exe", "/c", line], { env }));
});

test("Trae's entry starts, and has no space in its command", async (t) => {
  const { home, zeromind, read } = await userWithSpace(t);
  await zeromind("install", "trae", "--local", "--global");
  const { command, args, env } = read("AppData/Roaming/Trae/User/mcp.json").mcpServers.zeromind;
  assert.doesNotMatch(command, / /);
  await assertRunsLuau(await connectTo(t, home, [WINE, command, ...args], { env }));
});

test("Claude Code's hook runs in bash and in PowerShell", async (t) => {
  const { home, profile, zeromind, read } = await userWithSpace(t);
  await zeromind("install", "claude", "--local", "--hooks");
  const { command: program } = read(".claude.json").mcpServers.zeromind;
  const { command } = read(".claude/settings.json").hooks.SessionStart[0].hooks[0];

  // These shells run on Linux, so they get a script in the program's place, and drive C by its folder.
  const copy = join(DRIVE_C, ...program.split("\\").slice(1));
  assert.ok(copy.startsWith(profile));
  writeFileSync(copy, '#!/bin/sh\necho "$@"\n');
  chmodSync(copy, 0o755);
  for (const shell of ["/bin/bash", powerShell()]) {
    const { stdout } = await home.run(shell, ["-c", command.replace("C:/", `${DRIVE_C}/`)]);
    assert.equal(stdout.trim(), "hook session-start --local");
  }
});

test("arguments that lost their quotes get advice that works in Windows PowerShell", async (t) => {
  const home = await Home.create(t);
  const call = home.start("zeromind", ["call", "--local", "world_create", "{name:kart}"]);
  assert.equal(await call.exited, 2);
  assert.match(await call.stderr, /'\{"name":"kart"\}' \| zeromind call world_create -/);
});

test("sync downloads a file whose path has over 260 characters", async (t) => {
  const { home, zeromind } = await userWithSpace(t);
  // Wine cannot resolve a folder whose own path is that long, so the length is in the file's name.
  const path = `${"folder".repeat(25)}/${"name".repeat(30)}.luau`;
  const call = (tool, args, ...flags) => {
    writeFileSync(home.path("arguments.json"), JSON.stringify(args));
    return zeromind(
      "call",
      "--local",
      ...flags,
      tool,
      "-",
      "<",
      inWine(home.path("arguments.json")),
    );
  };
  await call("world_create", { name: "deep" });
  await call("write_file", { path, content: "return 1\n" }, "--world", "deep");
  await zeromind("sync", "--local", "--world", "deep");
  assert.equal(home.read(`project/${path}`), "return 1\n");
});
