import { opencode } from "./harnesses/opencode.js";
import { connectsFromEmptyHome, sharesLivedInConfig } from "./support/scenarios.js";
import { test } from "./support/test.js";

test("OpenCode connects from an empty home", (t) => connectsFromEmptyHome(t, opencode));

test("OpenCode shares a lived-in config", (t) => sharesLivedInConfig(t, opencode));
