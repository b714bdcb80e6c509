import * as chat from "../model/openai-chat.js";
import { npmProgram } from "../support/packages.js";

export const cline = {
  name: "cline",
  // The `cline` package only starts this program, and brings hundreds of packages more.
  install: () => npmProgram(`@cline/cli-linux-${process.arch}@3.0.76`, "cline"),
  onboarding: (home) => home.read("project/.clinerules/zeromind.md").trim(),

  dialect: {
    ...chat,

    /** Cline hands the model the whole MCP result, as JSON. */
    results: (body) => chat.results(body).map((text) => JSON.parse(text).content?.[0].text ?? text),

    /** An unattended turn goes on until the model calls the tool that ends it. */
    say(summary, body) {
      if (!chat.offersTools(body)) return chat.say(summary, body);
      const args = { summary: `${summary} Nothing is left to do.`, verified: true };
      return chat.call({ name: "submit_and_exit", args }, "call_last", body);
    },
  },

  livedIn: (notes) => ({
    ".cline/data/settings/cline_mcp_settings.json": JSON.stringify(
      { mcpServers: { notes: { transport: { type: "stdio", ...notes }, timeout: 120 } } },
      null,
      2,
    ),
    "project/.clinerules/style.md": "Indent with tabs.\n",
  }),

  steps: (calls) => calls.map(({ tool, args }) => ({ name: `zeromind__${tool}`, args })),

  async run(home, modelUrl, prompt) {
    const provider = ["-p", "openai-compatible", "-k", "scripted", "-m", "gpt-4o"];
    await home.run("cline", ["auth", ...provider, "-b", `${modelUrl}/v1`]);
    await home.run("cline", [prompt]);
  },
};
