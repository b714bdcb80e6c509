// npm packages and release archives with a script in place of the binary, so that they pack at once.

import { chmodSync, cpSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { systemProgram } from "./packages.js";
import { CHECKOUT, pack } from "./registry.js";
import { writeFiles } from "./scenarios.js";

/** Packs `script` from a copy of the checkout whose Cargo.toml has this `version`. */
export function packScript(home, script, version = "1.0.0") {
  const cargo = readFileSync(join(CHECKOUT, "Cargo.toml"), "utf8");
  writeFiles(home, {
    "checkout/Cargo.toml": cargo.replace(/^version = ".+"$/m, `version = "${version}"`),
    "checkout/script": `#!/bin/sh\n${script}\n`,
  });
  for (const path of ["npm-wrapper", "installers/packages", "cli/Cargo.toml", "LICENSE"]) {
    cpSync(join(CHECKOUT, path), home.path(`checkout/${path}`), { recursive: true });
  }
  const args = ["--binary", home.path("checkout/script"), "--out", home.path("tarballs")];
  return pack(args, home.path("checkout"));
}

export const TARGETS = {
  "linux-x64": "x86_64-unknown-linux-musl",
  "linux-arm64": "aarch64-unknown-linux-musl",
  "darwin-x64": "x86_64-apple-darwin",
  "darwin-arm64": "aarch64-apple-darwin",
  "win32-x64": "x86_64-pc-windows-msvc",
  "win32-arm64": "aarch64-pc-windows-msvc",
};

/**
 * Lays out archives as dist does, and gives the packer's arguments. By default, a binary holds the
 * name of its target.
 */
export async function writeArchives(home, targets, binary = (target) => target) {
  mkdirSync(home.path("dist files"));
  for (const target of targets) {
    const stem = `zeromind-${target}`;
    const archive = home.path(`dist files/${stem}`);
    const isZip = target.includes("windows");
    const [program, notices] = [
      `${stem}/zeromind${isZip ? ".exe" : ""}`,
      `${stem}/THIRD-PARTY-NOTICES`,
    ];
    writeFiles(home, { [`project/${program}`]: binary(target), [`project/${notices}`]: "Notices" });
    chmodSync(home.path(`project/${program}`), 0o755);
    if (isZip)
      await home.run(systemProgram("zip"), ["--junk-paths", `${archive}.zip`, program, notices]);
    else await home.run("tar", ["-czf", `${archive}.tar.gz`, stem]);
  }
  return ["--archives", home.path("dist files"), "--out", home.path("out")];
}
