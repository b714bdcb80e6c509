import { claude, claudeInUserScope } from "./harnesses/claude.js";
import {
  connectsAfterSetup,
  connectsFromEmptyHome,
  sharesLivedInConfig,
} from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Claude Code connects from an empty home", (t) => connectsFromEmptyHome(t, claude));

test("Claude Code shares a lived-in config", (t) => sharesLivedInConfig(t, claude));

test("Claude Code connects after setup", (t) => connectsAfterSetup(t, claudeInUserScope));
