import { rmSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import * as dialect from "../model/openai-chat.js";
import { condaProgram, pythonProgram } from "../support/packages.js";
import { skillDescription } from "../support/scenarios.js";

export const vibe = {
  name: "vibe",
  install() {
    // It needs a newer Python than the other harnesses do.
    const python = condaProgram("python=3.12.11", "python3");
    process.env.PATH = `${dirname(python)}${delimiter}${process.env.PATH}`;
    return pythonProgram("mistral-vibe==3.0.2", "vibe");
  },
  dialect,
  onboarding: (home) => skillDescription(home.read(".agents/skills/zeromind/SKILL.md")),

  livedIn: ({ command, args }) => ({
    ".vibe/config.toml": `# Shared between my machines.
enable_notifications = false

[[mcp_servers]]
name = "notes" # my own
transport = "stdio"
command = ${JSON.stringify(command)}
args = ${JSON.stringify(args)}

[tools.bash]
permission = 'ask'
`,
    ".vibe/AGENTS.md": "Indent with tabs.\n",
  }),

  /** Vibe's model reaches MCP tools by writing TypeScript. */
  steps: (calls) =>
    calls.map(({ tool, args }) => {
      const call = `tools.mcp_zeromind.${tool}(${JSON.stringify(args)})`;
      return { name: "run_typescript", args: { code: `async function main() { return ${call} }` } };
    }),

  run(home, modelUrl, prompt) {
    // With the tools that it remembers from the last turn, it would not ask the servers again.
    rmSync(home.path(".vibe/logs/mcp-descriptors"), { recursive: true, force: true });
    return home.run("vibe", ["--auto-approve", "--prompt", prompt], {
      VIBE_PROVIDERS: JSON.stringify([{ name: "scripted", api_base: `${modelUrl}/v1` }]),
      VIBE_MODELS: JSON.stringify({
        model: { name: "model", alias: "model", provider: "scripted" },
      }),
      VIBE_ACTIVE_MODEL: "model",
      VIBE_ENABLE_TELEMETRY: "false",
      VIBE_ENABLE_UPDATE_CHECKS: "false",
    });
  },
};
