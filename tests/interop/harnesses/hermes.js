import * as chat from "../model/openai-chat.js";
import { pythonProgram } from "../support/packages.js";
import { skillDescription, writeFiles } from "../support/scenarios.js";
import { withYamlTraps } from "../support/yaml-traps.js";

/** Hermes hands the model a tool's text as a field of a JSON object, inside a warning. */
const unwrap = (result) => JSON.parse(result.match(/^\{.*\}$/m)?.[0] ?? "{}").result ?? result;

export const hermes = {
  name: "hermes",
  install: () => pythonProgram("hermes-agent[mcp]==0.19.0", "hermes"),
  dialect: { ...chat, results: (body) => chat.results(body).map(unwrap) },

  /** Its index of skills cuts a description to 60 characters, three of them dots. */
  onboarding: (home) =>
    `zeromind: ${skillDescription(home.read(".hermes/skills/zeromind/SKILL.md")).slice(0, 57)}`,

  livedIn(server) {
    const { command, args, env } = withYamlTraps(server);
    return {
      ".hermes/config.yaml": `# Shared between my machines.
terminal:
  timeout: &patience 120 # seconds

mcp_servers:
    # My notes.
    notes:
        enabled: yes
        command: ${command}
        args: ${args}
        env: ${env}
        timeout: *patience

display:
  compact: on
  tool_progress: 'off'
`,
    };
  },

  steps: (calls) => calls.map(({ tool, args }) => ({ name: `mcp__zeromind__${tool}`, args })),

  /** Settings go in an administrator's file, so that config.yaml stays as the installer wrote it. */
  run(home, modelUrl, prompt) {
    const settings = {
      model: { provider: "custom", default: "gpt-4o", base_url: `${modelUrl}/v1` },
      // Otherwise the turn begins without a server that a busy machine is slow to start.
      mcp_discovery_timeout: 120,
      security: { allow_lazy_installs: false, tirith_enabled: false },
    };
    writeFiles(home, { "managed/config.yaml": JSON.stringify(settings) });
    return home.run("hermes", ["chat", "--quiet", "--query", prompt], {
      HERMES_MANAGED_DIR: home.path("managed"),
      OPENAI_API_KEY: "scripted",
    });
  },
};
