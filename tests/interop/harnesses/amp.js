import { npmProgram } from "../support/packages.js";

/** Amp runs turns only through its own service, and cannot list the guidance files it loads. */
export const amp = {
  install: () => npmProgram("@ampcode/cli@0.0.1790142911-g7618fb", "amp"),

  /** Connects to every server, and gives `{name: number of tools}` for those that answered. */
  async connected(home) {
    const { stdout } = await home.run("amp", ["mcp", "doctor"], {
      // Without a key it begins a login.
      AMP_API_KEY: "none",
      AMP_URL: home.env.http_proxy,
    });
    const servers = stdout.matchAll(/^(\S+) \(.*?\): connected \((\d+) tool/gm);
    return Object.fromEntries(Array.from(servers, ([, name, tools]) => [name, Number(tools)]));
  },
};
