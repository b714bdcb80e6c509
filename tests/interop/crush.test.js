import { crush } from "./harnesses/crush.js";
import {
  connectsFromEmptyHome,
  connectsWhenMoved,
  sharesLivedInConfig,
} from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Crush connects from an empty home", (t) => connectsFromEmptyHome(t, crush));

test("Crush shares a lived-in config", (t) => sharesLivedInConfig(t, crush));

test("Crush connects from a moved folder", (t) =>
  connectsWhenMoved(t, crush, "CRUSH_GLOBAL_CONFIG"));
