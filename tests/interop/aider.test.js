import assert from "node:assert/strict";
import { aider } from "./harnesses/aider.js";
import { homeWith, writeFiles } from "./support/scenarios.js";
import { test } from "./support/test.js";

// A first install can take minutes, which must not count against a test's time limit.
aider.install();

const CONVENTIONS = "project/CONVENTIONS.md";

/** Installs into a home that holds `files`. Gives Aider's prompts, which must quote `guide`. */
async function promptsAfterInstall(t, guide, files) {
  const home = await homeWith(t, aider);
  writeFiles(home, files(home));
  await home.run("zeromind", ["install", "aider", "--local"]);

  const text = home.read(guide).trim();
  assert.match(text, /zeromind call/);
  const prompts = await aider.prompts(home);
  assert.ok(prompts.includes(text), `Aider did not load ${guide}:\n${prompts}`);
  return prompts;
}

test("Aider loads its file from an empty home", (t) =>
  promptsAfterInstall(t, CONVENTIONS, () => ({})));

test("Aider still loads the files that the project's config names", async (t) => {
  const prompts = await promptsAfterInstall(t, CONVENTIONS, () => ({
    "project/CONVENTIONS.md": "Prefer short names.\n",
    "project/STYLE.md": "Indent with tabs.\n",
    "project/.aider.conf.yml": `# Shared by the team.
auto-commits: &never no
read: STYLE.md # one file, so no list
dirty-commits: *never
`,
  }));
  assert.match(prompts, /Prefer short names\./);
  assert.match(prompts, /Indent with tabs\./);
});

// A `read:` in the project would replace the user's, so our file joins the user's list.
test("Aider still loads the files that the user's config names", async (t) => {
  const prompts = await promptsAfterInstall(t, ".aider/zeromind.md", (home) => ({
    "habits.md": "Answer briefly.\n",
    "spelling.md": "Spell as in Canada.\n",
    ".aider.conf.yml": `# Shared between my machines.
read:
  - ~/habits.md # everywhere
  - ${home.path("spelling.md")}
dark-mode: on
`,
  }));
  assert.match(prompts, /Answer briefly\./);
  assert.match(prompts, /Spell as in Canada\./);
});
