import { cline } from "./harnesses/cline.js";
import { connectsFromEmptyHome, sharesLivedInConfig } from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Cline connects from an empty home", (t) => connectsFromEmptyHome(t, cline));

test("Cline shares a lived-in config", (t) => sharesLivedInConfig(t, cline));
