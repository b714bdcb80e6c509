// What we are measured against, built from the registries.

import { createRequire } from "node:module";
import { npmProgram } from "../interop/support/packages.js";

/** Loads the npm package `spec`, which names an exact version. */
export function library(spec) {
  return createRequire(npmProgram(spec, "none"))(spec.replace(/@[^@]+$/, ""));
}
