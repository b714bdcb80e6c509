// The .msi, holding the Windows build, through wine's Windows Installer.

import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { version } from "../../installers/packages/about.mjs";
import { runInCheckout } from "../interop/support/cargo.js";
import { Home } from "../interop/support/home.js";
import { systemProgram } from "../interop/support/packages.js";
import { test } from "../interop/support/test.js";
import { assertRunsLuau, connectTo, locate, WINE } from "./support.js";

const OLDER = "0.9.0";

/** An installer of the build under test, which calls itself `asVersion`. */
async function buildMsi(home, asVersion) {
  systemProgram("wixl");
  systemProgram("msibuild", "msitools");
  const [exe, msi] = [home.path("zeromind.exe"), home.path(`project/${asVersion}.msi`)];
  await home.run("x86_64-w64-mingw32-strip", ["-o", exe, process.env.ZEROMIND_EXE]);
  writeFileSync(exe, readFileSync(exe, "latin1").replaceAll(version, asVersion), "latin1");
  await runInCheckout("installers/packages/build-msi", [exe, "x86_64", asVersion, msi]);
  return `${asVersion}.msi`;
}

test("the .msi installs, serves, upgrades under a running agent, and goes", async (t) => {
  const home = await Home.create(t);
  // Through a file, since the desktop that msiexec starts would hold a pipe open.
  const capturing = '"$@" >printed 2>&1 && cat printed';
  const wine = async (...args) =>
    (await home.run("sh", ["-c", capturing, "sh", WINE, ...args])).stdout;
  const [older, current] = [await buildMsi(home, OLDER), await buildMsi(home, version)];
  const folder = await locate(home, "%LOCALAPPDATA%\\Programs\\ZeroMind");
  // The other tests share this profile.
  const data = await locate(home, "%APPDATA%\\zeromind");
  t.after(() => rmSync(data.unix, { recursive: true, force: true }));
  const program = `${folder.windows}\\bin\\zeromind.exe`;
  // Wine leaves the semicolon of a folder that it removes.
  const userPath = async () => {
    const printed = await wine("reg", "query", "HKCU\\Environment", "/v", "PATH");
    return printed
      .match(/REG_\w+ +(.*\S)/)[1]
      .split(";")
      .filter(Boolean)
      .join(";");
  };
  await wine("reg", "add", "HKCU\\Environment", "/v", "PATH", "/d", "C:\\Mine", "/f");
  const extendedPath = `C:\\Mine;${folder.windows}\\bin\\`;

  await wine("msiexec", "/i", older, "/qn");
  assert.equal(await wine(program, "--version"), `zeromind ${OLDER}\n`);
  assert.equal(await userPath(), extendedPath);
  await wine(program, "install", "cursor", "--local");
  const config = await locate(home, "%USERPROFILE%\\.cursor\\mcp.json");
  const { command, args, env } = JSON.parse(readFileSync(config.unix)).mcpServers.zeromind;
  const running = await connectTo(t, home, [WINE, command, ...args], { env });

  await wine("msiexec", "/i", current, "/qn");
  assert.equal(await wine(program, "--version"), `zeromind ${version}\n`);
  assert.equal(await userPath(), extendedPath);
  assert.equal((await wine("uninstaller", "--list")).match(/ZeroMind/g).length, 1);
  await assertRunsLuau(running);
  await running.client.close();
  // No release can be looked up from here, so it fails after giving its advice.
  await assert.rejects(wine(program, "update"));
  assert.match(home.read("project/printed"), /msiexec \/i zeromind-x86_64\.msi/);

  await assert.rejects(wine("msiexec", "/i", older, "/qn"));
  assert.equal(await wine(program, "--version"), `zeromind ${version}\n`);

  await wine(program, "uninstall", "--all");
  await wine("msiexec", "/x", current, "/qn");
  assert.ok(!existsSync(folder.unix), "its folder is still there");
  assert.equal(await userPath(), "C:\\Mine");
  assert.doesNotMatch(await wine("uninstaller", "--list"), /ZeroMind/);
});
