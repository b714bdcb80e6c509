import { pythonProgram } from "../support/packages.js";

/** Aider has no MCP client, so this driver fits no shared scenario. */
export const aider = {
  install: () => pythonProgram("aider-chat==0.86.2", "aider"),

  /** The messages that Aider would send to its model. */
  async prompts(home) {
    const quiet = ["--no-check-update", "--no-analytics", "--no-gitignore", "--no-pretty"];
    const { stdout } = await home.run("aider", ["--model", "gpt-4o", "--show-prompts", ...quiet], {
      OPENAI_API_KEY: "scripted",
      LITELLM_LOCAL_MODEL_COST_MAP: "True",
    });
    return stdout.replace(/^(SYSTEM|USER|ASSISTANT) /gm, "");
  },
};
