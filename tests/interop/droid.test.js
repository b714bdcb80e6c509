import { droid } from "./harnesses/droid.js";
import {
  connectsFromEmptyHome,
  connectsWhenMoved,
  sharesLivedInConfig,
} from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Droid connects from an empty home", (t) => connectsFromEmptyHome(t, droid));

test("Droid shares a lived-in config", (t) => sharesLivedInConfig(t, droid));

test("Droid connects from a moved folder", (t) =>
  connectsWhenMoved(t, droid, "FACTORY_HOME_OVERRIDE"));
