import * as dialect from "../model/anthropic-messages.js";
import { npmProgram } from "../support/packages.js";
import { skillDescription, writeFiles } from "../support/scenarios.js";

const SKILL = ".claude/skills/zeromind/SKILL.md";
const API_KEY = "scripted";
const ALLOW = ["--allowedTools", "mcp__zeromind"];

export const claude = {
  name: "claude",
  install: () => npmProgram("@anthropic-ai/claude-code@2.1.358", "claude"),
  dialect,

  onboarding: (home) => skillDescription(home.read(`project/${SKILL}`)),

  livedIn: (notes) => ({
    ".claude.json": JSON.stringify(
      { numStartups: 41, theme: "dark", mcpServers: { notes }, projects: {} },
      null,
      2,
    ),
    "project/CLAUDE.md": "Indent with tabs.\n",
  }),

  /** Claude Code shows only the names of MCP tools, until the model loads them. */
  steps(calls) {
    const steps = calls.map(({ tool, args }) => ({ name: `mcp__zeromind__${tool}`, args }));
    const query = `select:${steps.map((step) => step.name)}`;
    return [{ name: "ToolSearch", args: { query } }, ...steps];
  },

  run: (home, modelUrl, prompt) => home.run("claude", ["-p", prompt, ...ALLOW], env(modelUrl)),

  interactive(home, modelUrl, prompt) {
    // What a user has answered by their second start. Claude Code keeps it beside the servers.
    const answers = {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [API_KEY] },
      projects: { [home.project]: { hasTrustDialogAccepted: true } },
    };
    const config = { ...JSON.parse(home.read(".claude.json")), ...answers };
    writeFiles(home, { ".claude.json": JSON.stringify(config) });
    return ["claude", [prompt, "--permission-mode", "manual", ...ALLOW], env(modelUrl)];
  },
};

export const env = (modelUrl) => ({
  ANTHROPIC_BASE_URL: modelUrl,
  ANTHROPIC_API_KEY: API_KEY,
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  // Otherwise the turn begins without a server that a busy machine is slow to start.
  MCP_CONNECTION_NONBLOCKING: "false",
  MCP_CONNECT_TIMEOUT_MS: "60000",
});

/** Setup puts the skill in the home, where install puts it in the project. */
export const claudeInUserScope = {
  ...claude,
  onboarding: (home) => skillDescription(home.read(SKILL)),
};
