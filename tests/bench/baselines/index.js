// What we are measured against, built from the registries.

import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { cacheFolder, npmProgram } from "../../interop/support/packages.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** A file beside the `node_modules` that holds `spec`, which names an exact version. */
const beside = (spec, file) => join(npmProgram(spec, "none"), "../../..", file);

export function library(spec) {
  return createRequire(beside(spec, "index.js"))(spec.replace(/@[^@]+$/, ""));
}

/** With the o200k_base encoding. Other models count somewhat differently. */
export const countTokens = (text) =>
  library("js-tiktoken@1.0.21").getEncoding("o200k_base").encode(text).length;

/** A program of the crate beside this file: `bare-rmcp` or `time-start`. */
export function rustProgram(name) {
  const target = cacheFolder("bare-rmcp");
  const build = ["build", "--quiet", "--release", "--target-dir", target];
  execFileSync("cargo", build, { cwd: here("rmcp"), stdio: "inherit" });
  return join(target, "release", name);
}

export function sdkServer() {
  const script = beside("@modelcontextprotocol/sdk@1.32.3", "server.mjs");
  copyFileSync(here("sdk-server.mjs"), script);
  return [process.execPath, script];
}

/** Our server, and the one that `--peer` names, in words that are separated by spaces. */
export function servers(peer) {
  return {
    zeromind: [process.env.ZEROMIND_BIN],
    ...(peer && { peer: peer.split(" ") }),
  };
}
