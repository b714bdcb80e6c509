import { openclaw } from "./harnesses/openclaw.js";
import { connectsFromEmptyHome, sharesLivedInConfig } from "./support/scenarios.js";
import { test } from "./support/test.js";

test("openClaw connects from an empty home", (t) => connectsFromEmptyHome(t, openclaw));

test("openClaw shares a lived-in config", (t) => sharesLivedInConfig(t, openclaw));
