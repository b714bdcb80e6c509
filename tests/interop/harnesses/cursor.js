import assert from "node:assert/strict";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { condaProgram, npmProgram } from "../support/packages.js";

const HOST = fileURLToPath(new URL("cursor-host.js", import.meta.url));

const node = () => condaProgram("nodejs=24.16.0", "node");
const sdk = () => join(npmProgram("@cursor/sdk@1.5.3", "none", node()), "../../@cursor/sdk");

/** Cursor's SDK, not its editor. It loads a workspace offline, but a turn needs Cursor's service. */
export const cursor = {
  install: sdk,

  /** Opens the project until the test ends, and gives the numbers of rules and skills in its log. */
  async open(home) {
    const env = { CURSOR_BACKEND_URL: home.env.http_proxy };
    const { stdout, stderr } = home.start(node(), [HOST, sdk()], env);
    let rules, skills;
    for await (const line of createInterface(stdout)) {
      rules ??= line.match(/LocalCursorRulesService load completed.*ruleCount: (\d+)/)?.[1];
      skills ??= line.match(/load completed.*skillCount: (\d+)/)?.[1];
      if (rules && skills) return { rules: Number(rules), skills: Number(skills) };
    }
    assert.fail(`the SDK ended before it had loaded the project:\n${await stderr}`);
  },
};
