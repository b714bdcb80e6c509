import assert from "node:assert/strict";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { startModel } from "../interop/model/endpoint.js";
import * as dialect from "../interop/model/openai-chat.js";
import { condaProgram, systemProgram } from "../interop/support/packages.js";
import { assertNothingRunsIn } from "../interop/support/processes.js";
import { homeWith, writeFiles } from "../interop/support/scenarios.js";
import { test } from "../interop/support/test.js";
import { installRecorded, serverWithTools, until } from "./recorded.js";

/** `bin/zed` only asks this program to open a window, and then leaves it running. */
const zed = { install: () => join(condaProgram("zed=0.226.4", "zed"), "../../lib/zed/zed-editor") };

const STEPS = [
  { name: "world_create", args: { name: "Playground" } },
  { name: "world_connect", args: { name: "Playground" } },
  { name: "execute", args: { code: "return 6 * 7" } },
];

for (const [scope, flags] of Object.entries({ user: [], project: ["--project"] })) {
  test(`Zed runs Luau through the ${scope}'s entry`, async (t) => {
    const home = await homeWith(t, zed);
    await installRecorded(t, home, ["zed", ...flags]);
    const { url, requests } = await startModel(t, dialect, STEPS);
    configure(home, url);

    const results = await withZed(home, async (xdotool) => {
      const { folder } = await serverWithTools(home);
      // The user's server usually inherits Zed's own folder, but that is a race.
      if (scope === "project") assert.equal(folder, home.project);
      // Nothing shows when the agent panel is ready for keys, so they are pressed until it is.
      await until("a request to the model", async () => {
        await xdotool("key", "--delay", "300", "F9", "h", "i", "Return");
        return requests.length > 0;
      });
      const isComplete = (results) => results.length === STEPS.length;
      return until("the end of the turn", () => requests.map(dialect.results).find(isComplete));
    });

    const [created, connected, executed] = results.map((text) => JSON.parse(text));
    assert.equal(created.name, "Playground");
    assert.equal(connected.ok, true);
    assert.equal(executed.result, 42);
  });
}

function configure(home, modelUrl) {
  const scripted = {
    api_url: `${modelUrl}/v1`,
    available_models: [{ name: "model", max_tokens: 1_000_000 }],
  };
  writeFiles(home, {
    // A layer of its own, so that settings.json stays as the installer wrote it.
    ".config/zed/global_settings.json": JSON.stringify({
      language_models: { openai_compatible: { scripted } },
      agent: {
        default_model: { provider: "scripted", model: "model" },
        tool_permissions: { default: "allow" },
      },
      session: { trust_all_worktrees: true },
      auto_install_extensions: { html: false },
      auto_update: false,
      telemetry: { diagnostics: false, metrics: false },
    }),
    ".config/zed/keymap.json": JSON.stringify([
      { context: "Workspace && !AgentPanel", bindings: { f9: "agent::ToggleFocus" } },
    ]),
  });
}

/** Opens the project on a display of its own, gives `use` xdotool for it, and then closes both. */
async function withZed(home, use) {
  // Zed draws with Vulkan, which this package provides without a GPU.
  systemProgram("mesa-overlay-control.py", "mesa-vulkan-drivers");
  const options = ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1024x768x24"];
  const display = home.start(systemProgram("Xvfb", "xvfb"), options);
  const [number] = await once(createInterface(display.stdout), "line");
  const env = { DISPLAY: `:${number}` };
  const xdotool = (...args) => home.run(systemProgram("xdotool"), args, env);

  // Started elsewhere, so that the server cannot inherit the project's folder by chance.
  const editor = home.start("env", ["--chdir", home.env.TMPDIR, "zed-editor", home.project], {
    ...env,
    SCRIPTED_API_KEY: "scripted",
    ZED_ALLOW_EMULATED_GPU: "1",
    ZED_ALLOW_ROOT: "true",
  });
  editor.stdout.resume();
  try {
    const crash = await Promise.race([
      xdotool("search", "--sync", "--onlyvisible", "--class", "zed", "windowfocus").then(() => {}),
      editor.exited.then(() => editor.stderr),
    ]);
    assert.equal(crash, undefined, `Zed ended without a window:\n${crash}`);
    return await use(xdotool);
  } finally {
    await editor.stop();
    await display.stop();
    await assertNothingRunsIn(home.env.HOME);
  }
}
