import * as dialect from "../model/openai-chat.js";
import { npmProgram } from "../support/packages.js";
import { skillDescription } from "../support/scenarios.js";

const MODEL = ["--model", "scripted/scripted"];

export const opencode = {
  name: "opencode",
  install: () => npmProgram("opencode-ai@1.19.5", "opencode"),
  dialect,
  onboarding: (home) => skillDescription(home.read("project/.opencode/skills/zeromind/SKILL.md")),

  livedIn: ({ command, args }) => ({
    ".config/opencode/opencode.jsonc": `{
	// Nothing leaves this machine.
	"share": "disabled",
	"mcp": {
		"notes": { "type": "local", "command": ${JSON.stringify([command, ...args])} }, // my own
	},
}
`,
  }),

  steps: (calls) => calls.map(({ tool, args }) => ({ name: `zeromind_${tool}`, args })),

  // No registry answers, as on a machine that is offline.
  run: (home, modelUrl, prompt) => home.run("opencode", ["run", ...MODEL, prompt], env(modelUrl)),

  interactive: (_home, modelUrl, prompt) => [
    "opencode",
    [...MODEL, "--prompt", prompt],
    // With our plugin it fetches a package at start, and does without when told that there is none.
    { ...env(modelUrl), npm_config_registry: modelUrl },
  ],
};

function env(modelUrl) {
  const scripted = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: `${modelUrl}/v1`, apiKey: "scripted" },
    models: { scripted: {} },
  };
  return {
    // A layer of its own, so that the config file stays as the installer wrote it.
    OPENCODE_CONFIG_CONTENT: JSON.stringify({ provider: { scripted } }),
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
  };
}
