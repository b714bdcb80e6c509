// Kilo Code stops asking before shell commands if its first start finds a config that looks old.

import assert from "node:assert/strict";
import { join } from "node:path";
import { Home } from "./support/home.js";
import { npmProgram } from "./support/packages.js";
import { test } from "./support/test.js";

const PACKAGE = `@kilocode/cli-linux-${process.arch}`;

test("Kilo connects after an install, and its permissions are as they were", async (t) => {
  const kilo = join(npmProgram(`${PACKAGE}@7.7.9`, "kilo"), "../..", PACKAGE, "bin/kilo");
  const home = await Home.create(t);
  await home.run("zeromind", ["install", "kilo", "--local"]);
  const env = { KILO_DISABLE_AUTOUPDATE: "1", KILO_DISABLE_MODELS_FETCH: "1" };
  const { stdout, stderr } = await home.run(kilo, ["mcp", "list"], env);
  assert.match(stdout + stderr, /zeromind.*connected/);
  assert.doesNotMatch(home.read(".config/kilo/kilo.jsonc"), /permission/);
});
