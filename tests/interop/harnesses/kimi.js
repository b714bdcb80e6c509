import * as dialect from "../model/openai-chat.js";
import { npmProgram } from "../support/packages.js";
import { skillDescription } from "../support/scenarios.js";
import { newNode, pathWithNewNode } from "./new-node.js";

export const kimi = {
  name: "kimi",
  install: () => npmProgram("@moonshot-ai/kimi-code@2.11.1", "kimi", newNode()),
  dialect,
  onboarding: (home) => skillDescription(home.read(".agents/skills/zeromind/SKILL.md")),

  livedIn: (notes) => ({
    ".kimi-code/mcp.json": JSON.stringify({ mcpServers: { notes } }, null, 2),
    ".kimi-code/AGENTS.md": "Indent with tabs.\n",
  }),

  steps: (calls) => calls.map(({ tool, args }) => ({ name: `mcp__zeromind__${tool}`, args })),

  run: (home, modelUrl, prompt) =>
    home.run("kimi", ["--prompt", prompt], {
      KIMI_MODEL_PROVIDER_TYPE: "openai",
      KIMI_MODEL_BASE_URL: `${modelUrl}/v1`,
      KIMI_MODEL_API_KEY: "scripted",
      KIMI_MODEL_NAME: "scripted",
      PATH: pathWithNewNode(home),
    }),
};
