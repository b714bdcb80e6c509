import * as dialect from "../model/anthropic-messages.js";
import { npmProgram } from "../support/packages.js";

export const claude = {
  install: () => npmProgram("@anthropic-ai/claude-code@2.1.358", "claude"),
  dialect,

  /** Of a skill, only the description is shown up front. */
  onboarding: (home) =>
    home.read(".claude/skills/zeromind/SKILL.md").match(/^description: "?(.+?)"?$/m)[1],

  /** Claude Code shows only the names of MCP tools, until the model loads them. */
  steps(calls) {
    const steps = calls.map(({ tool, args }) => ({ name: `mcp__zeromind__${tool}`, args }));
    const query = `select:${steps.map((step) => step.name)}`;
    return [{ name: "ToolSearch", args: { query } }, ...steps];
  },

  run: (home, modelUrl, prompt) =>
    home.run("claude", ["-p", prompt, "--allowedTools", "mcp__zeromind"], {
      ANTHROPIC_BASE_URL: modelUrl,
      ANTHROPIC_API_KEY: "scripted",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      // Otherwise the turn begins without a server that a busy machine is slow to start.
      MCP_CONNECTION_NONBLOCKING: "false",
      MCP_CONNECT_TIMEOUT_MS: "60000",
    }),
};
