import * as dialect from "../model/openai-chat.js";
import { npmProgram } from "../support/packages.js";
import { MOVED, skillDescription, writeFiles } from "../support/scenarios.js";
import { newNode, pathWithNewNode } from "./new-node.js";

export const pi = {
  name: "pi",
  install: () => npmProgram("@earendil-works/pi-coding-agent@1.11.0", "pi", newNode()),
  dialect,
  onboarding: (home) => skillDescription(home.read(".agents/skills/zeromind/SKILL.md")),

  livedIn: (notes) => ({
    // The first prompt waits only for servers whose tools are direct.
    ".pi/agent/mcp.json": JSON.stringify(
      { mcpServers: { notes: { ...notes, exposure: "direct" } } },
      null,
      2,
    ),
    ".pi/agent/AGENTS.md": "Indent with tabs.\n",
  }),

  /** Pi's model reaches MCP tools by writing JavaScript. */
  steps: (calls) =>
    calls.map(({ tool, args }) => {
      const result = `await tools.mcp__zeromind__${tool}(${JSON.stringify(args)})`;
      return { name: "codemode", args: { code: `return (${result}).content[0].text` } };
    }),

  run(home, modelUrl, prompt) {
    const scripted = {
      baseUrl: `${modelUrl}/v1`,
      api: "openai-completions",
      apiKey: "scripted",
      models: [{ id: "model" }],
    };
    const folder = home.env.PI_CODING_AGENT_DIR ? MOVED : ".pi/agent";
    writeFiles(home, { [`${folder}/models.json`]: JSON.stringify({ providers: { scripted } }) });
    return home.run("pi", ["--model", "scripted/model", "--print", prompt], {
      PI_OFFLINE: "1",
      PATH: pathWithNewNode(home),
    });
  },
};
