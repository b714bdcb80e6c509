// Installs the real programs that tests drive, each when a test first asks for it.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";

/** A folder that outlives the run. Several checkouts may share it. */
export function cacheFolder(name) {
  const folder = join(process.env.ZEROMIND_INTEROP_CACHE, name);
  mkdirSync(folder, { recursive: true });
  return folder;
}

/**
 * The path of `program` from the npm package `spec`, which names an exact version. A package
 * that needs another Node.js than ours is installed by `node`.
 */
export function npmProgram(spec, program, node = process.execPath) {
  const prefix = installOnce("npm", spec, (folder) =>
    execFileSync("npm", ["install", "--prefix", folder, "--no-audit", "--no-fund", spec], {
      env: { ...process.env, PATH: `${dirname(node)}${delimiter}${process.env.PATH}` },
    }),
  );
  return join(prefix, "node_modules", ".bin", program);
}

/** The path of `program` from the PyPI package `spec`, in a virtual environment of its own. */
export function pythonProgram(spec, program) {
  const prefix = installOnce("python", spec, (folder) => {
    execFileSync("python3", ["-m", "venv", folder]);
    // Compiling every module takes longer than the install, and few of them are ever loaded.
    execFileSync(join(folder, "bin", "pip"), ["install", "--quiet", "--no-compile", spec]);
  });
  return join(prefix, "bin", program);
}

/** The path of `program` from the conda-forge package `spec`, such as `nodejs=24.16.0`. */
export function condaProgram(spec, program) {
  const options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"];
  const prefix = installOnce("conda", spec, (folder) =>
    execFileSync("micromamba", ["create", ...options, "--prefix", join(folder, "env"), spec]),
  );
  return join(prefix, "env", "bin", program);
}

export const powerShell = () => condaProgram("powershell=7.6.6", "pwsh");

/** The path of `program` from the crate `spec`, such as `cargo-dist@0.34.0`. */
export function cargoProgram(spec, program) {
  // Optimising a tool takes far longer than the tests spend in it.
  const options = ["--quiet", "--locked", "--debug", "--config", "profile.dev.debug=false"];
  const prefix = installOnce("cargo", spec, (folder) =>
    execFileSync("cargo", ["install", ...options, "--root", folder, spec]),
  );
  return join(prefix, "bin", program);
}

/** The folder that `install` has filled with `spec`, in this run or an earlier one. */
function installOnce(registry, spec, install) {
  const link = join(cacheFolder(registry), spec.replace(/[^\w@.-]+/g, "+"));
  if (!existsSync(link)) {
    // Only a finished install gets the link. Environments break when they are renamed.
    const folder = mkdtempSync(`${link}-`);
    try {
      install(folder);
      symlinkSync(basename(folder), link);
    } catch (error) {
      rmSync(folder, { recursive: true, force: true });
      if (!existsSync(link)) throw error;
    }
  }
  return link;
}

/** The path of `program` on PATH, after installing Debian's package for it if need be. */
export function systemProgram(program, debianPackage = program) {
  const candidates = process.env.PATH.split(delimiter).map((folder) => join(folder, program));
  if (!candidates.some(existsSync)) {
    if (process.getuid() !== 0) throw new Error(`${program} is not on PATH; install it first`);
    const install = 'apt-get update -qq && apt-get install -qq --no-install-recommends "$0"';
    // Test files run side by side, and apt refuses to.
    execFileSync("flock", [cacheFolder("apt"), "sh", "-c", install, debianPackage], {
      env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
    });
  }
  return candidates.find(existsSync);
}
