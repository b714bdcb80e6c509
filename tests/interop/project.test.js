// One person installs into the project and commits. A teammate pulls, and has only those files.

import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { claude } from "./harnesses/claude.js";
import { codexDirect } from "./harnesses/codex.js";
import { gemini } from "./harnesses/gemini.js";
import { opencode } from "./harnesses/opencode.js";
import { GEMINI_ENV } from "./support/bundles.js";
import { Home } from "./support/home.js";
import { npmProgram } from "./support/packages.js";
import { assertConnects, homeWith, turn, writeFiles } from "./support/scenarios.js";
import { test } from "./support/test.js";

const HOOK_CONTEXT = /For such work use its MCP tools/;

/** The teammate has trusted the folder and its hooks. The server's entry is the project's alone. */
const teammatesCodex = {
  ...codexDirect,
  onboarding: (home) => home.read("project/AGENTS.md").trim(),

  run(home, modelUrl, prompt) {
    writeFiles(home, {
      ".codex/config.toml": `model = "scripted"
model_provider = "scripted"
model_providers.scripted = { name = "scripted", base_url = "${modelUrl}/v1" }
mcp_optional_startup_grace_ms = 60000
projects.${JSON.stringify(home.project)}.trust_level = "trusted"
`,
    });
    const approve = 'mcp_servers.zeromind.default_tools_approval_mode="approve"';
    return home.run("codex", [
      "exec",
      "--dangerously-bypass-hook-trust",
      "--config",
      approve,
      prompt,
    ]);
  },
};

/** The model's settings go in the home, because the project's are under test. */
const teammatesGemini = {
  ...gemini,
  onboarding: (home) => home.read("project/GEMINI.md").trim(),

  run(home, modelUrl, prompt) {
    const settings = { security: { auth: { selectedType: "gemini-api-key" } } };
    writeFiles(home, { ".gemini/settings.json": JSON.stringify(settings) });
    return home.run("gemini", ["--model", "gemini-2.5-pro", "--yolo", "--prompt", prompt], {
      ...GEMINI_ENV,
      GOOGLE_GEMINI_BASE_URL: modelUrl,
      GEMINI_API_KEY: "scripted",
    });
  },
};

for (const harness of [claude, teammatesCodex, teammatesGemini]) {
  test(`${harness.name}: a teammate connects, and has the hooks once zeromind is on PATH`, async (t) => {
    const home = await teammatesHome(t, harness, ["--hooks"]);
    assert.doesNotMatch(await assertConnects(t, home, harness), HOOK_CONTEXT);

    home.addToPath(process.env.ZEROMIND_BIN, "zeromind");
    assert.match((await turn(t, home, harness, [])).shown, HOOK_CONTEXT);
  });
}

test("opencode: a teammate connects", async (t) => {
  await assertConnects(t, await teammatesHome(t, opencode, []), opencode);
});

for (const flags of [[], ["--local", "--read-only", "--toolsets", "worlds,library,engine"]]) {
  test(`Prettier passes every agent's project files, with the flags [${flags}]`, async (t) => {
    const home = await Home.create(t);
    const known = JSON.parse((await home.run("zeromind", ["install", "--list", "--json"])).stdout);
    const agents = known.map(({ id }) => id).filter((id) => id !== "generic");
    writeFiles(home, { "project/AGENTS.md": "# Notes\n\nOur own text.\n" });
    await home.run("zeromind", ["install", ...agents, "--project", "--hooks", ...flags]);
    assert.match(home.read("project/AGENTS.md"), /BEGIN ZEROMIND/);
    await home.run(npmProgram("prettier@3.10.3", "prettier"), ["--check", "."]);
  });
}

/** A home without `zeromind` on its PATH, whose project has pulled someone else's install. */
async function teammatesHome(t, harness, flags) {
  const author = await Home.create(t);
  await author.run("zeromind", ["install", harness.name, "--project", "--local", ...flags]);
  await author.run("git", ["add", "--all"]);
  const identity = ["-c", "user.name=Author", "-c", "user.email=author@example.com"];
  await author.run("git", [...identity, "commit", "--message", "Add ZeroMind"]);
  const version = (await author.run("zeromind", ["--version"])).stdout.trim().split(" ")[1];

  const home = await homeWith(t, harness);
  await home.run("git", ["pull", author.project]);
  rmSync(home.path("bin/zeromind"));
  addNpx(home, `@origozero/zeromind@${version}`);
  return home;
}

/** An `npx` that knows only the package `spec`, which is the binary under test. */
function addNpx(home, spec) {
  const script = `#!/bin/sh
[ "$1 $2" = "-y ${spec}" ] || { echo "npx: no such package: $*" >&2; exit 1; }
shift 2
exec "${process.env.ZEROMIND_BIN}" "$@"
`;
  writeFileSync(home.path("bin/npx"), script, { mode: 0o755 });
}
