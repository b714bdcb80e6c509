import { dirname } from "node:path";
import * as chat from "../model/openai-chat.js";
import { condaProgram, npmProgram } from "../support/packages.js";
import { skillDescription, writeFiles } from "../support/scenarios.js";

const node = () => condaProgram("nodejs=24.16.0", "node");

/** openClaw hands the model the whole MCP result as JSON, inside a warning. */
const unwrap = (text) =>
  JSON.parse(text.match(/^\{$.*^\}$/ms)?.[0] ?? "{}").result?.content[0].text ?? text;

export const openclaw = {
  name: "openclaw",
  install: () => npmProgram("openclaw@2026.9.6", "openclaw", node()),
  dialect: { ...chat, results: (body) => chat.results(body).map(unwrap) },
  onboarding: (home) => skillDescription(home.read(".openclaw/skills/zeromind/SKILL.md")),

  livedIn: ({ command, args }) => ({
    ".openclaw/openclaw.json": `// Shared between my machines.
{
  gateway: { port: 0x4965 },
  mcp: {
    servers: {
      /* My notes. */
      notes: { command: '${command}', args: ${JSON.stringify(args)}, },
    },
  },
  logging: { level: 'warn' }, // quiet, please
}
`,
  }),

  /** openClaw keeps MCP tools in a catalog, behind one tool that calls them. */
  steps: (calls) =>
    calls.map(({ tool, args }) => ({ name: "tool_call", args: { id: `zeromind__${tool}`, args } })),

  /** The model is named in a second file, which includes the one that the installer wrote. */
  run(home, modelUrl, prompt) {
    const scripted = {
      baseUrl: `${modelUrl}/v1`,
      api: "openai-completions",
      apiKey: "scripted",
      models: [{ id: "model", name: "model" }],
    };
    const config = ".openclaw/scripted.json";
    writeFiles(home, {
      [config]: JSON.stringify({
        $include: "./openclaw.json",
        models: { providers: { scripted } },
        agents: { defaults: { model: "scripted/model" } },
      }),
    });
    const session = crypto.randomUUID();
    return home.run("openclaw", ["agent", "--local", "--session-id", session, "-m", prompt], {
      OPENCLAW_CONFIG_PATH: home.path(config),
      PATH: `${dirname(node())}:${home.env.PATH}`,
    });
  },
};
