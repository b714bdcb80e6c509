import { gemini } from "./harnesses/gemini.js";
import { connectsFromEmptyHome, sharesLivedInConfig } from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Gemini CLI connects from an empty home", (t) => connectsFromEmptyHome(t, gemini));

test("Gemini CLI shares a lived-in config", (t) => sharesLivedInConfig(t, gemini));
