// Installs our bundles with each harness's own commands.

import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "./registry.js";

export const GEMINI_ENV = { GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_CLI_NO_RELAUNCH: "true" };

export const installBundle = {
  async claude(home, repository) {
    await home.run("claude", ["plugin", "marketplace", "add", repository]);
    await home.run("claude", ["plugin", "install", "zeromind"]);
  },
  async codex(home, repository) {
    await home.run("codex", ["plugin", "marketplace", "add", repository]);
    await home.run("codex", ["plugin", "add", "zeromind@zeromind"]);
  },
  async gemini(home, repository) {
    await home.run("gemini", ["extensions", "install", repository, "--consent"], GEMINI_ENV);
  },
};

/** Copies what a clone would hold, with changes that are not yet committed. */
export function copyRepository(home) {
  const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const paths = execFileSync("git", list, { cwd: CHECKOUT, encoding: "utf8" })
    .split("\0")
    .slice(0, -1);
  for (const path of paths) cpSync(join(CHECKOUT, path), home.path(`repository/${path}`));
  return home.path("repository");
}
