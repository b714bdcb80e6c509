import assert from "node:assert/strict";
import { installRecorded, serverWithTools } from "../editors/recorded.js";
import { cursor } from "./harnesses/cursor.js";
import { homeWith } from "./support/scenarios.js";
import { test } from "./support/test.js";

const INSTALLS = [
  { what: "the user's server and the rule", flags: [], rules: 1, skills: 0 },
  { what: "the project's server and the rule", flags: ["--project"], rules: 1, skills: 0 },
  { what: "the user's server and the skill", flags: ["--global"], rules: 0, skills: 1 },
];

for (const { what, flags, rules, skills } of INSTALLS) {
  test(`Cursor's SDK loads ${what}`, async (t) => {
    const home = await homeWith(t, cursor);
    await installRecorded(t, home, ["cursor", ...flags]);
    assert.deepEqual(await cursor.open(home), { rules, skills });
    assert.equal((await serverWithTools(home)).folder, home.project);
  });
}
