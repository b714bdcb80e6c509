// Installs the real programs that tests drive, each when a test first asks for it.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";

/** A folder that outlives the run. Several checkouts may share it. */
export function cacheFolder(name) {
  const folder = join(process.env.ZEROMIND_INTEROP_CACHE, name);
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** The path of `program` from the npm package `spec`, which names an exact version. */
export function npmProgram(spec, program) {
  const prefix = join(cacheFolder("npm"), spec.replace("/", "+"));
  if (!existsSync(prefix)) {
    // The rename keeps an interrupted or concurrent install from being taken for a whole one.
    const partial = mkdtempSync(`${prefix}.partial-`);
    try {
      execFileSync("npm", ["install", "--prefix", partial, "--no-audit", "--no-fund", spec]);
      renameSync(partial, prefix);
    } catch (error) {
      if (!existsSync(prefix)) throw error;
    } finally {
      rmSync(partial, { recursive: true, force: true });
    }
  }
  return join(prefix, "node_modules", ".bin", program);
}

/** The path of `program` on PATH, after installing Debian's package of that name if need be. */
export function systemProgram(program) {
  const candidates = process.env.PATH.split(delimiter).map((folder) => join(folder, program));
  if (!candidates.some(existsSync)) {
    if (process.getuid() !== 0) throw new Error(`${program} is not on PATH; install it first`);
    const install = 'apt-get update -qq && apt-get install -qq --no-install-recommends "$0"';
    // Test files run side by side, and apt refuses to.
    execFileSync("flock", [cacheFolder("apt"), "sh", "-c", install, program], {
      env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
    });
  }
  return candidates.find(existsSync);
}
