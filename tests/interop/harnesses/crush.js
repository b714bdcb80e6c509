import * as dialect from "../model/openai-chat.js";
import { condaProgram } from "../support/packages.js";
import { skillDescription, writeFiles } from "../support/scenarios.js";

export const crush = {
  name: "crush",
  install: () => condaProgram("crush=0.46.1", "crush"),
  dialect,
  // This release loads skills only from the user's folder. Later ones also load the project's.
  installFlags: ["--global"],
  onboarding: (home) => skillDescription(home.read(".config/crush/skills/zeromind/SKILL.md")),

  livedIn: (notes) => ({
    ".config/crush/crush.json": JSON.stringify(
      { options: { tui: { compact_mode: true } }, mcp: { notes: { type: "stdio", ...notes } } },
      null,
      2,
    ),
    "project/CRUSH.md": "Indent with tabs.\n",
  }),

  steps: (calls) => calls.map(({ tool, args }) => ({ name: `mcp_zeromind_${tool}`, args })),

  /** The model goes in Crush's own state file, so that the config stays as the installer wrote it. */
  run(home, modelUrl, prompt) {
    const scripted = {
      type: "openai-compat",
      base_url: `${modelUrl}/v1`,
      api_key: "scripted",
      models: [{ id: "model", name: "model", context_window: 200_000, default_max_tokens: 1000 }],
    };
    const model = { provider: "scripted", model: "model" };
    const state = { providers: { scripted }, models: { large: model, small: model } };
    writeFiles(home, { ".local/share/crush/crush.json": JSON.stringify(state) });
    return home.run("crush", ["run", "--quiet", prompt], {
      CRUSH_DISABLE_METRICS: "1",
      CRUSH_DISABLE_PROVIDER_AUTO_UPDATE: "1",
    });
  },
};
