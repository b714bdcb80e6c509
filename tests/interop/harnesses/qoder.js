import { npmProgram } from "../support/packages.js";

/** Without a network, Node.js runs out of work and exits before `mcp list` has its answers. */
const STAY_ALIVE = "--import=data:text/javascript,setInterval(() => {}, 1000)";

/** Qoder runs turns only for an account, even with a model of the user's own. */
export const qoder = {
  install: () => npmProgram("@qoder-ai/qodercli@1.1.112", "qodercli"),

  /** Connects to every server, and gives the names of those that answered. */
  async connected(home) {
    const { stdout } = await home.run("node", [
      STAY_ALIVE,
      home.path("bin/qodercli"),
      "mcp",
      "list",
    ]);
    return Array.from(stdout.matchAll(/(\S+): .* - Connected/g), ([, name]) => name).sort();
  },

  /** The names of the skills that are switched on. */
  async skills(home) {
    const { stdout } = await home.run("qodercli", ["skills", "list"]);
    return Array.from(stdout.matchAll(/^(\S+) \[on\]/gm), ([, name]) => name);
  },
};
