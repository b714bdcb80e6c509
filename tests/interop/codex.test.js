import { codexCodeMode, codexDirect } from "./harnesses/codex.js";
import {
  connectsAfterSetup,
  connectsFromEmptyHome,
  sharesLivedInConfig,
} from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Codex connects from an empty home", (t) => connectsFromEmptyHome(t, codexCodeMode));

test("Codex shares a lived-in config", (t) => sharesLivedInConfig(t, codexCodeMode));

test("Codex connects after setup, by direct calls", (t) => connectsAfterSetup(t, codexDirect));
