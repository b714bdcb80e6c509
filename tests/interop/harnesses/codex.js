import * as dialect from "../model/openai-responses.js";
import { npmProgram } from "../support/packages.js";

const codex = {
  name: "codex",
  install: () => npmProgram("@openai/codex@0.177.4", "codex"),
  dialect,
  onboarding: (home) => home.read(".codex/AGENTS.md").trim(),

  livedIn: ({ command, args }) => ({
    ".codex/config.toml": `# Shared between my machines.
model_reasoning_effort = "high" # slower, but worth it

[mcp_servers.notes]
command = ${JSON.stringify(command)}
args = ${JSON.stringify(args)}
required = true

[history]
persistence = 'none'
`,
    ".codex/AGENTS.md": "Indent with tabs.\n",
  }),
};

/** Codex with its default model, which reaches MCP tools by writing JavaScript. */
export const codexCodeMode = {
  ...codex,
  steps: (calls) =>
    calls.map((call) => ({ namespace: "functions", name: "exec", input: js(call) })),
  ...commands([]),
};

/** Codex with a model that it does not know, which gets every tool as a function. */
export const codexDirect = {
  ...codex,
  steps: (calls) =>
    calls.map(({ tool, args }) => ({ namespace: "mcp__zeromind", name: tool, args })),
  ...commands(["--model", "scripted"]),
};

function js({ tool, args }) {
  return `text((await tools.mcp__zeromind__${tool}(${JSON.stringify(args)})).content[0].text)`;
}

function commands(flags) {
  return {
    run: (home, modelUrl, prompt) =>
      home.run("codex", ["exec", ...overrides(home, modelUrl), ...flags, prompt]),

    interactive(home, modelUrl, prompt) {
      const trust = `projects={${JSON.stringify(home.project)}={trust_level="trusted"}}`;
      // Its daemon would outlive the test.
      const own = ["--no-daemon", "--config", trust];
      return ["codex", [...own, ...overrides(home, modelUrl), ...flags, prompt]];
    },
  };
}

/** Settings go on the command line, so that config.toml stays as the installer wrote it. */
function overrides(home, modelUrl) {
  const settings = {
    check_for_update_on_startup: false,
    "analytics.enabled": false,
    model_provider: "scripted",
    "model_providers.scripted.name": "scripted",
    "model_providers.scripted.base_url": `${modelUrl}/v1`,
    "model_providers.scripted.wire_api": "responses",
  };
  const serverSettings = {
    // Nobody is there to approve a call.
    "mcp_servers.zeromind.default_tools_approval_mode": "approve",
    // Otherwise the turn begins without a server that a busy machine is slow to start.
    "mcp_servers.zeromind.required": true,
    // Codex withholds these from servers, and they are what keeps ours off the network.
    "mcp_servers.zeromind.env_vars": ["https_proxy", "ZEROMIND_ISSUER"],
  };
  // Without an entry to add them to, they would be a broken entry of their own.
  if (home.read(".codex/config.toml").includes("[mcp_servers.zeromind]"))
    Object.assign(settings, serverSettings);
  return Object.entries(settings).flatMap(([key, value]) => [
    "--config",
    `${key}=${JSON.stringify(value)}`,
  ]);
}
