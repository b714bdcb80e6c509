import { continueCli } from "./harnesses/continue.js";
import { connectsFromEmptyHome, sharesLivedInConfig } from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Continue connects from an empty home", (t) => connectsFromEmptyHome(t, continueCli));

test("Continue shares a lived-in config", (t) => sharesLivedInConfig(t, continueCli));
