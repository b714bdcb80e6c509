import * as dialect from "../model/openai-chat.js";
import { npmProgram } from "../support/packages.js";
import { MOVED } from "../support/scenarios.js";
import { newNode, pathWithNewNode } from "./new-node.js";

export const qwen = {
  name: "qwen",
  install: () => npmProgram("@qwen-code/qwen-code@0.24.4", "qwen", newNode()),
  dialect,
  onboarding: (home) => home.read(`${home.env.QWEN_HOME ? MOVED : ".qwen"}/QWEN.md`).trim(),

  livedIn: (notes) => ({
    ".qwen/settings.json": `{
  // Easier on the eyes.
  "ui": { "hideTips": true },
  "mcpServers": {
    "notes": ${JSON.stringify(notes)} /* my own */
  }
}
`,
    ".qwen/QWEN.md": "Indent with tabs.\n",
  }),

  /** Qwen Code keeps MCP tools behind one tool that finds them and one that calls them. */
  steps(calls) {
    const named = calls.map(({ tool, args }) => ({
      name: `mcp__zeromind__${tool}`,
      arguments: args,
    }));
    const query = `select:${named.map(({ name }) => name)}`;
    return [
      { name: "tool_search", args: { query } },
      ...named.map((args) => ({ name: "tool_call", args })),
    ];
  },

  run: (home, modelUrl, prompt) =>
    home.run("qwen", ["--auth-type", "openai", "--yolo", "--prompt", prompt], {
      OPENAI_BASE_URL: `${modelUrl}/v1`,
      OPENAI_API_KEY: "scripted",
      OPENAI_MODEL: "scripted",
      PATH: pathWithNewNode(home),
    }),
};
