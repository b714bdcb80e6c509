import { claude } from "./harnesses/claude.js";
import { runsLuauAfterSetup } from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Claude Code runs Luau after setup", (t) => runsLuauAfterSetup(t, claude));
