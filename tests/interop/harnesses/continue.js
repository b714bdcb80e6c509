import * as chat from "../model/openai-chat.js";
import { npmProgram } from "../support/packages.js";
import { writeFiles } from "../support/scenarios.js";
import { withYamlTraps } from "../support/yaml-traps.js";

const CONFIG = ".continue/config.yaml";

/** Continue hands the model a tool's content blocks as JSON. */
const firstBlock = (result) => JSON.parse(result)[0].text;

export const continueCli = {
  name: "continue",
  install: () => npmProgram("@continuedev/cli@1.5.47", "cn"),
  dialect: { ...chat, results: (body) => chat.results(body).map(firstBlock) },
  onboarding: (home) =>
    home
      .read("project/.continue/rules/zeromind.md")
      .replace(/^---\n.*?\n---\n/s, "")
      .trim(),

  livedIn(server) {
    const { command, args, env } = withYamlTraps(server);
    return {
      [CONFIG]: `%YAML 1.1
---
# Shared between my machines.
name: Mine
version: "1.10"
schema: v1

patient: &patient
  connectionTimeout: 60000 # milliseconds

mcpServers:
# My notes.
- name: notes
  <<: *patient
  command: ${command}
  args: ${args}
  env: ${env}

rules:
- |
  Answer briefly.
`,
    };
  },

  steps: (calls) => calls.map(({ tool, args }) => ({ name: tool, args })),

  /** Only its config can name a model, so one follows the installer's text for this turn. */
  async run(home, modelUrl, prompt) {
    const installed = home.read(CONFIG);
    const model = {
      name: "scripted",
      provider: "openai",
      model: "gpt-4o",
      apiBase: `${modelUrl}/v1`,
      apiKey: "scripted",
    };
    writeFiles(home, { [CONFIG]: `${installed}\nmodels: ${JSON.stringify([model])}\n` });
    await home.run("cn", ["-p", prompt, "--auto"]);
    writeFiles(home, { [CONFIG]: installed });
  },
};
