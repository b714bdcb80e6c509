import { pi } from "./harnesses/pi.js";
import {
  connectsFromEmptyHome,
  connectsWhenMoved,
  sharesLivedInConfig,
} from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Pi connects from an empty home", (t) => connectsFromEmptyHome(t, pi));

test("Pi shares a lived-in config", (t) => sharesLivedInConfig(t, pi));

test("Pi connects from a moved folder", (t) => connectsWhenMoved(t, pi, "PI_CODING_AGENT_DIR"));
