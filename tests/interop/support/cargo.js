// The checkout, and cargo as the caller has it set up.

import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));

/** Runs a build tool in the checkout, with the caller's environment, and gives its output. */
export async function runInCheckout(program, args, env = {}) {
  const options = { cwd: ROOT, env: { ...process.env, ...env }, maxBuffer: 1 << 28 };
  return (await promisify(execFile)(program, args, options)).stdout;
}

/** What `cargo metadata` says of the workspace, with the binary's package as `zeromind`. */
export async function workspace() {
  const args = ["metadata", "--no-deps", "--format-version=1"];
  const metadata = JSON.parse(await runInCheckout("cargo", args));
  return { ...metadata, zeromind: metadata.packages.find(({ name }) => name === "zeromind") };
}
