import * as dialect from "../model/openai-chat.js";
import { npmProgram } from "../support/packages.js";
import { skillDescription, writeFiles } from "../support/scenarios.js";

export const droid = {
  name: "droid",
  install: () => npmProgram("droid@0.215.0", "droid"),
  dialect,
  onboarding: (home) => skillDescription(home.read("project/.factory/skills/zeromind/SKILL.md")),

  livedIn: (notes) => ({
    ".factory/mcp.json": `{
  "mcpServers": {
    // My notes.
    "notes": ${JSON.stringify({ type: "stdio", ...notes })}
  }
}
`,
    "project/AGENTS.md": "Indent with tabs.\n",
  }),

  /** Droid shows only the names of MCP tools, until the model loads them. */
  steps(calls) {
    const steps = calls.map(({ tool, args }) => ({ name: `zeromind___${tool}`, args }));
    const query = `select:${steps.map((step) => step.name)}`;
    return [{ name: "ToolSearch", args: { query } }, ...steps];
  },

  run(home, modelUrl, prompt) {
    const model = {
      model: "scripted",
      provider: "generic-chat-completion-api",
      baseUrl: `${modelUrl}/v1`,
      apiKey: "scripted",
    };
    // Without `blockOnMcpLoad`, the turn begins without a server that is slow to start.
    const settings = { customModels: [model], blockOnMcpLoad: true };
    writeFiles(home, { "scripted.json": JSON.stringify(settings) });
    const flags = ["--settings", home.path("scripted.json"), "--model", "custom:scripted-0"];
    return home.run("droid", ["exec", ...flags, "--auto", "high", prompt], {
      FACTORY_DROID_AUTO_UPDATE_ENABLED: "false",
    });
  },
};
