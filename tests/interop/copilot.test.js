import { copilot } from "./harnesses/copilot.js";
import { connectsFromEmptyHome, sharesLivedInConfig } from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Copilot CLI connects from an empty home", (t) => connectsFromEmptyHome(t, copilot));

test("Copilot CLI shares a lived-in config", (t) => sharesLivedInConfig(t, copilot));
