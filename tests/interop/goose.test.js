import { goose } from "./harnesses/goose.js";
import { connectsFromEmptyHome, sharesLivedInConfig } from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Goose connects from an empty home", (t) => connectsFromEmptyHome(t, goose));

test("Goose shares a lived-in config", (t) => sharesLivedInConfig(t, goose));
