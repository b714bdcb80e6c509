import { vibe } from "./harnesses/vibe.js";
import {
  connectsFromAwkwardPath,
  connectsFromEmptyHome,
  connectsWhenMoved,
  sharesLivedInConfig,
} from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Mistral Vibe connects from an empty home", (t) => connectsFromEmptyHome(t, vibe));

test("Mistral Vibe shares a lived-in config", (t) => sharesLivedInConfig(t, vibe));

test("Mistral Vibe connects from a moved folder", (t) => connectsWhenMoved(t, vibe, "VIBE_HOME"));

test("Mistral Vibe starts a binary whose path has a space", (t) =>
  connectsFromAwkwardPath(t, vibe));
