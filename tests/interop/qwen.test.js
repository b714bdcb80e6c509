import { qwen } from "./harnesses/qwen.js";
import {
  connectsFromEmptyHome,
  connectsWhenMoved,
  sharesLivedInConfig,
} from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Qwen Code connects from an empty home", (t) => connectsFromEmptyHome(t, qwen));

test("Qwen Code shares a lived-in config", (t) => sharesLivedInConfig(t, qwen));

test("Qwen Code connects from a moved folder", (t) => connectsWhenMoved(t, qwen, "QWEN_HOME"));
