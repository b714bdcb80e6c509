import { auggie } from "./harnesses/auggie.js";
import {
  connectsFromAwkwardPath,
  connectsFromEmptyHome,
  sharesLivedInConfig,
} from "./support/scenarios.js";
import { test } from "./support/test.js";

test("Auggie connects from an empty home", (t) => connectsFromEmptyHome(t, auggie));

test("Auggie shares a lived-in config", (t) => sharesLivedInConfig(t, auggie));

test("Auggie starts a binary whose path has a space", (t) => connectsFromAwkwardPath(t, auggie));
