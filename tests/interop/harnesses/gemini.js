import * as dialect from "../model/gemini.js";
import { npmProgram } from "../support/packages.js";
import { writeFiles } from "../support/scenarios.js";

/** These go in the project's settings, so that the user's stay as the installer wrote them. */
const SETTINGS = {
  security: { auth: { selectedType: "gemini-api-key" } },
  general: { enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
};

export const gemini = {
  name: "gemini",
  install: () => npmProgram("@google/gemini-cli@0.72.0", "gemini"),
  dialect,
  onboarding: (home) => home.read(".gemini/GEMINI.md").trim(),

  livedIn: (notes) => ({
    ".gemini/settings.json": `{
  // Easier on the eyes.
  "ui": { "hideTips": true },
  "mcpServers": {
    "notes": ${JSON.stringify(notes)} /* my own */
  }
}
`,
    ".gemini/GEMINI.md": "Indent with tabs.\n",
  }),

  steps: (calls) => calls.map(({ tool, args }) => ({ name: `mcp_zeromind_${tool}`, args })),

  run(home, modelUrl, prompt) {
    writeFiles(home, { "project/.gemini/settings.json": JSON.stringify(SETTINGS) });
    return home.run("gemini", ["--model", "gemini-2.5-pro", "--yolo", "--prompt", prompt], {
      GOOGLE_GEMINI_BASE_URL: modelUrl,
      GEMINI_API_KEY: "scripted",
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      // Otherwise it starts twice, the second time with a larger heap.
      GEMINI_CLI_NO_RELAUNCH: "true",
    });
  },
};
