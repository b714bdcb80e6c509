import { openclaw } from "./harnesses/openclaw.js";
import { connectsFromEmptyHome, sharesLivedInConfig } from "./support/scenarios.js";
import { test } from "./support/test.js";

// A first install can take minutes, which must not count against a test's time limit.
openclaw.install();

test("openClaw connects from an empty home", (t) => connectsFromEmptyHome(t, openclaw));

test("openClaw shares a lived-in config", (t) => sharesLivedInConfig(t, openclaw));
