import { kimi } from "./harnesses/kimi.js";
import {
  connectsFromEmptyHome,
  connectsWhenMoved,
  sharesLivedInConfig,
} from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Kimi Code connects from an empty home", (t) => connectsFromEmptyHome(t, kimi));

test("Kimi Code shares a lived-in config", (t) => sharesLivedInConfig(t, kimi));

test("Kimi Code connects from a moved folder", (t) => connectsWhenMoved(t, kimi, "KIMI_CODE_HOME"));
