import * as dialect from "../model/openai-chat.js";
import { npmProgram } from "../support/packages.js";

const INSTRUCTIONS = "project/.github/copilot-instructions.md";

export const copilot = {
  name: "copilot",
  install: () => npmProgram("@github/copilot@1.0.102", "copilot"),
  dialect,
  onboarding: (home) => home.read(INSTRUCTIONS).trim(),

  livedIn: (notes) => ({
    ".copilot/mcp-config.json": `{
    // Shared between my machines.
    "mcpServers": {
        "notes": ${JSON.stringify({ type: "local", ...notes, tools: ["*"], timeout: 60_000 })}
    }
}
`,
    [INSTRUCTIONS]: "Indent with tabs.\n",
  }),

  steps: (calls) => calls.map(({ tool, args }) => ({ name: `zeromind-${tool}`, args })),

  run: (home, modelUrl, prompt) =>
    home.run("copilot", ["--prompt", prompt, "--allow-all-tools"], {
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: `${modelUrl}/v1`,
      COPILOT_MODEL: "gpt-4o",
    }),
};
