import * as chat from "../model/openai-chat.js";
import { cacheFolder, npmProgram } from "../support/packages.js";
import { MOVED, skillDescription, writeFiles } from "../support/scenarios.js";

export const grok = {
  name: "grok",
  install() {
    // The package's install script writes a binary and a config there, or else to the real home.
    process.env.GROK_HOME = cacheFolder("grok-home");
    return npmProgram("@xai-official/grok@1.0.41", "grok");
  },
  // It asks for a session's title by forcing the call of a tool.
  dialect: {
    ...chat,
    offersTools: (body) => chat.offersTools(body) && !body.tool_choice?.function,
  },

  /** Its list of skills puts a description's "Use when" on a line of its own. */
  onboarding: (home) =>
    skillDescription(home.read(".agents/skills/zeromind/SKILL.md")).replace(
      ". Use when",
      "\n  Use when:",
    ),

  livedIn: ({ command, args }) => ({
    ".grok/config.toml": `# Shared between my machines.
[mcp_servers.notes]
command = ${JSON.stringify(command)} # my own
args = ${JSON.stringify(args)}

[cli]
installer = 'npm'
`,
    ".grok/rules/style.md": "Indent with tabs.\n",
  }),

  /** Grok keeps MCP tools behind one tool that finds them and one that calls them. */
  steps: (calls) => [
    { name: "search_tool", args: { query: "zeromind world" } },
    ...calls.map(({ tool, args }) => ({
      name: "use_tool",
      args: { tool_name: `zeromind__${tool}`, tool_input: args },
    })),
  ],

  /** The model goes in an administrator's file, so that config.toml stays as the installer wrote it. */
  run(home, modelUrl, prompt) {
    const folder = home.env.GROK_HOME ? MOVED : ".grok";
    writeFiles(home, {
      [`${folder}/managed_config.toml`]: `[model.scripted]
model = "scripted"
base_url = "${modelUrl}/v1"
api_key = "scripted"
`,
    });
    return home.run("grok", ["--model", "scripted", "--always-approve", "--single", prompt]);
  },
};
