import * as dialect from "../model/augment.js";
import { npmProgram } from "../support/packages.js";
import { skillDescription } from "../support/scenarios.js";

export const auggie = {
  name: "auggie",
  install: () => npmProgram("@augmentcode/auggie@0.36.0", "auggie"),
  dialect,
  onboarding: (home) => skillDescription(home.read(".agents/skills/zeromind/SKILL.md")),

  livedIn: (notes) => ({
    ".augment/settings.json": `{
  // Shared between my machines.
  "shell": "bash",
  "mcpServers": {
    "notes": ${JSON.stringify(notes)}, /* my own */
  },
}
`,
    "project/AGENTS.md": "Indent with tabs.\n",
  }),

  steps: (calls) => calls.map(({ tool, args }) => ({ name: `${tool}_zeromind`, args })),

  run(home, modelUrl, prompt) {
    const session = { accessToken: "scripted", tenantURL: `${modelUrl}/`, scopes: ["email"] };
    return home.run("auggie", ["--print", prompt], {
      AUGMENT_SESSION_AUTH: JSON.stringify(session),
      AUGMENT_DISABLE_AUTO_UPDATE: "1",
    });
  },
};
