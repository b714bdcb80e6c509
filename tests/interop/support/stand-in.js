// npm packages that hold a shell script for a binary. They pack at once, and do as a test says.

import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, pack } from "./registry.js";
import { writeFiles } from "./scenarios.js";

/** Packs `script` from a copy of the checkout whose Cargo.toml has this `version`. */
export function packScript(home, script, version = "1.0.0") {
  const cargo = readFileSync(join(CHECKOUT, "Cargo.toml"), "utf8");
  writeFiles(home, {
    "checkout/Cargo.toml": cargo.replace(/^version = ".+"$/m, `version = "${version}"`),
    "checkout/script": `#!/bin/sh\n${script}\n`,
  });
  for (const path of ["npm-wrapper", "LICENSE"]) {
    cpSync(join(CHECKOUT, path), home.path(`checkout/${path}`), { recursive: true });
  }
  const args = ["--binary", home.path("checkout/script"), "--out", home.path("tarballs")];
  return pack(args, home.path("checkout"));
}
