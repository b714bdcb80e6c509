import { join } from "node:path";
import * as dialect from "../model/openai-chat.js";
import { npmProgram } from "../support/packages.js";
import { skillDescription } from "../support/scenarios.js";

const PACKAGE = `@kilocode/cli-linux-${process.arch}`;

export const kilo = {
  name: "kilo",
  // The package of the binary declares no program, so npm links none.
  install: () => join(npmProgram(`${PACKAGE}@7.7.9`, "kilo"), "../..", PACKAGE, "bin/kilo"),
  dialect,
  onboarding: (home) => skillDescription(home.read("project/.kilo/skills/zeromind/SKILL.md")),

  livedIn: ({ command, args }) => ({
    ".config/kilo/kilo.jsonc": `{
	// Nothing leaves this machine.
	"share": "disabled",
	"mcp": {
		"notes": { "type": "local", "command": ${JSON.stringify([command, ...args])} }, // my own
	},
}
`,
  }),

  steps: (calls) => calls.map(({ tool, args }) => ({ name: `zeromind_${tool}`, args })),

  run: (home, modelUrl, prompt) => home.run(...command(modelUrl, "--auto", prompt)),
};

/** The program, arguments and variables of one turn. */
export function command(modelUrl, ...args) {
  const scripted = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: `${modelUrl}/v1`, apiKey: "scripted" },
    models: { scripted: {} },
  };
  const env = {
    // A layer of its own, so that the config file stays as the installer wrote it.
    KILO_CONFIG_CONTENT: JSON.stringify({ provider: { scripted } }),
    KILO_DISABLE_AUTOUPDATE: "1",
    KILO_DISABLE_DEFAULT_PLUGINS: "1",
    KILO_DISABLE_LSP_DOWNLOAD: "1",
    KILO_DISABLE_MODELS_FETCH: "1",
    // It fetches a package at start, and does without when told that there is none.
    npm_config_registry: modelUrl,
  };
  return ["kilo", ["run", "--model", "scripted/scripted", ...args], env];
}
