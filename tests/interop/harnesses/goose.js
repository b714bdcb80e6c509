import { realpathSync } from "node:fs";
import * as dialect from "../model/openai-chat.js";
import { npmProgram } from "../support/packages.js";
import { withYamlTraps } from "../support/yaml-traps.js";

const PACKAGE = `goose-binary-linux-${process.arch}`;

export const goose = {
  name: "goose",
  // npm's link has the name of the package, and its target that of the program.
  install: () => realpathSync(npmProgram(`@aaif/${PACKAGE}@1.52.0`, PACKAGE)),
  dialect,
  onboarding: (home) =>
    home
      .read(".config/goose/.goosehints")
      .match(/BEGIN ZEROMIND -->(.*)<!-- END/s)[1]
      .trim(),

  livedIn(server) {
    const { command, args, env } = withYamlTraps(server);
    return {
      ".config/goose/.goosehints": "Answer briefly.\n",
      ".config/goose/config.yaml": `# Shared between my machines.
GOOSE_TEMPERATURE: 0.20
extensions:
  developer:
    enabled: true
    type: builtin
    name: developer
    timeout: &patience 300 # seconds

  # My notes.
  notes:
    enabled: true
    type: stdio
    name: notes
    cmd: ${command}
    args: ${args}
    envs: ${env}
    timeout: *patience
GOOSE_CLI_THEME: 'dark'
`,
    };
  },

  steps: (calls) => calls.map(({ tool, args }) => ({ name: `zeromind__${tool}`, args })),

  run: (home, modelUrl, prompt) =>
    home.run("goose", ["run", "--no-session", "--text", prompt], {
      GOOSE_PROVIDER: "openai",
      GOOSE_MODEL: "gpt-4o",
      GOOSE_DISABLE_KEYRING: "1",
      OPENAI_HOST: modelUrl,
      OPENAI_API_KEY: "scripted",
    }),
};
