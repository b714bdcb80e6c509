// docs/tools.md says what the binary lists.

import assert from "node:assert/strict";
import { join } from "node:path";
import { copyRepository } from "./support/bundles.js";
import { Home } from "./support/home.js";
import { writeFiles } from "./support/scenarios.js";
import { test } from "./support/test.js";

test("the tools page matches the inventory, and the check notices when it does not", async (t) => {
  const home = await Home.create(t);
  const generator = join(copyRepository(home), "tests/interop/tools-page.js");
  const generate = (...flags) => home.run("node", [generator, ...flags, process.env.ZEROMIND_BIN]);
  await generate("--check");

  const page = home.read("repository/docs/tools.md");
  writeFiles(home, { "repository/docs/tools.md": page.replace("`code` (required)", "`code`") });
  await assert.rejects(generate("--check"), /out of date/);
  await generate();
  assert.equal(home.read("repository/docs/tools.md"), page);
});
