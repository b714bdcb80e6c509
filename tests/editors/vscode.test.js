import assert from "node:assert/strict";
import { appendFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { screenshot, withPage } from "../interop/support/browser.js";
import { condaProgram } from "../interop/support/packages.js";
import { assertNothingRunsIn } from "../interop/support/processes.js";
import { homeWith, writeFiles } from "../interop/support/scenarios.js";
import { test } from "../interop/support/test.js";
import { installRecorded, records, serverWithTools, until } from "./recorded.js";

const OUR_ROW = ["MCP: List Servers", "zeromind"];
const ATTEMPT = { timeout: 5000 };

const codeServer = { install: () => condaProgram("code-server=4.114.0", "code-server") };

for (const [scope, flags] of Object.entries({ user: [], project: ["--project"] })) {
  test(`VS Code runs the ${scope}'s server`, async (t) => {
    const home = await homeWith(t, codeServer);
    // The installer writes VS Code's files only where it finds VS Code.
    writeFiles(home, { ".config/Code/User/settings.json": '{"workbench.startupEditor": "none"}' });
    await installRecorded(t, home, ["copilot", ...flags]);

    await withVsCode(home, async (page) => {
      // While VS Code is still loading, it may lack the menu or ignore the choice.
      await until("VS Code to start the server", async () => {
        if (records(home).length > 0) return true;
        if (await findInMenu(page, [...OUR_ROW, "Start Server"]))
          await page.keyboard.press("Enter");
      });
      const server = await serverWithTools(home);
      assert.match(await until("our row", () => findInMenu(page, OUR_ROW)), /Running/);
      assert.equal(server.folder, scope === "user" ? home.env.HOME : home.project);

      // The first call makes the server ask VS Code for its roots, and move to the project.
      await callInPlaceOfModel(server, "world_list");
      assert.equal(readlinkSync(`/proc/${server.pid()}/cwd`), home.project);
    });
  });
}

/** Without an account VS Code calls no tool, so this adds a call to what it sends the server. */
function callInPlaceOfModel(server, name) {
  const call = { jsonrpc: "2.0", id: "test", method: "tools/call", params: { name } };
  appendFileSync(`/proc/${server.pid()}/fd/0`, `${JSON.stringify(call)}\n`);
  return until(`the result of ${name}`, () => server.fromServer().some(({ id }) => id === call.id));
}

/**
 * Follows `labels` from the command palette, and gives the text of the last one's row if it is
 * there. It uses the keyboard, because a tooltip can cover a row.
 */
async function findInMenu(page, labels) {
  const input = page.locator(".quick-input-box input:focus");
  const row = page.locator(".quick-input-list .monaco-list-row.focused");
  try {
    await page.keyboard.press("Escape");
    for (const [depth, label] of labels.entries()) {
      await page.keyboard.press(depth === 0 ? "F1" : "Enter");
      await input.pressSequentially(label, ATTEMPT);
      // A string would ignore case, and take "Restart Server" for "Start Server".
      await row.filter({ hasText: new RegExp(label) }).waitFor(ATTEMPT);
    }
    return await row.innerText(ATTEMPT);
  } catch (error) {
    if (error.name !== "TimeoutError") throw error;
  }
}

/** Opens the project, gives `use` the window, and then closes it. */
async function withVsCode(home, use) {
  // conda-forge's launcher takes any `node` from PATH, and code-server needs its own.
  const prefix = join(codeServer.install(), "../..");
  const { stdout, stderr, stop } = home.start("env", [
    ...["--chdir", home.env.TMPDIR, join(prefix, "bin/node"), join(prefix, "share/code-server")],
    ...["--auth", "none", "--bind-addr", "127.0.0.1:0"],
    ...["--user-data-dir", home.path(".config/Code")],
    ...["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"],
  ]);
  try {
    const url = (await listeningUrl(stdout)) ?? assert.fail(`code-server ended:\n${await stderr}`);
    await withPage(home, async (page) => {
      await page.goto(`${url}?folder=${home.project}`);
      await page.locator(".monaco-workbench").waitFor();
      await use(page).finally(() => screenshot(page, "vscode"));
    });
  } finally {
    await stop();
    await assertNothingRunsIn(home.env.HOME);
  }
}

async function listeningUrl(stdout) {
  for await (const line of createInterface(stdout)) {
    const url = line.match(/HTTP server listening on (\S+)/)?.[1];
    if (url) return url;
  }
}
