import { hermes } from "./harnesses/hermes.js";
import { connectsFromEmptyHome, sharesLivedInConfig } from "./support/scenarios.js";
import { test } from "./support/test.js";

// A first install can take minutes, which must not count against a test's time limit.
hermes.install();

test("Hermes connects from an empty home", (t) => connectsFromEmptyHome(t, hermes));

test("Hermes shares a lived-in config", (t) => sharesLivedInConfig(t, hermes));
