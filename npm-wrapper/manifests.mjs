// The platforms, and the package.json of the wrapper and of each binary.
//
// All are versions of one npm package, because trusted publishing cannot create a package. The
// wrapper is X.Y.Z and a binary is X.Y.Z-OS-CPU, which the wrapper installs under an alias.

import { readFileSync } from "node:fs";

/**
 * @typedef {object} Platform
 * @property {string} os As `process.platform`.
 * @property {string[]} cpu As `process.arch`: the binary's own, then those that emulate it.
 * @property {string[]} targets The Rust targets that can supply the binary, the best first.
 */

/** @param {string} cpu */
const linux = (cpu) => [`${cpu}-unknown-linux-musl`, `${cpu}-unknown-linux-gnu`];

/** @type {Platform[]} */
export const PLATFORMS = [
  { os: "linux", cpu: ["x64"], targets: linux("x86_64") },
  { os: "linux", cpu: ["arm64"], targets: linux("aarch64") },
  { os: "darwin", cpu: ["x64"], targets: ["x86_64-apple-darwin"] },
  { os: "darwin", cpu: ["arm64"], targets: ["aarch64-apple-darwin"] },
  { os: "win32", cpu: ["x64", "arm64"], targets: ["x86_64-pc-windows-msvc"] },
];

const NAME = "@origozero/zeromind";

/** @param {Platform} platform */
const platformName = ({ os, cpu }) => `${os}-${cpu[0]}`;

/** @param {{name: string, version: string}} manifest */
export const tarballName = ({ name, version }) =>
  `${name.replace("@", "").replace("/", "-")}-${version}.tgz`;

/** @param {string} key A string in the `[workspace.package]` table of Cargo.toml. */
function fromCargo(key) {
  const tables = readFileSync(new URL("../Cargo.toml", import.meta.url), "utf8").split(/^\[/m);
  const table = tables.find((text) => text.startsWith("workspace.package]"));
  const value = table?.match(new RegExp(`^${key}\\s*=\\s*"(.+?)"`, "m"))?.[1];
  if (!value) throw new Error(`Cargo.toml has no ${key} under [workspace.package]`);
  return value;
}

/**
 * @param {string} version
 * @param {string} description
 */
function manifest(version, description) {
  return {
    name: NAME,
    version,
    description,
    license: fromCargo("license"),
    homepage: fromCargo("homepage"),
    repository: { type: "git", url: `git+${fromCargo("repository")}.git` },
    publishConfig: { access: "public" },
  };
}

/** @param {Platform} platform */
export function platformManifest(platform) {
  const version = `${fromCargo("version")}-${platformName(platform)}`;
  return {
    ...manifest(version, `The binary that ${NAME} runs on this platform`),
    os: [platform.os],
    cpu: platform.cpu,
    // Yarn would otherwise keep the binary in a zip file, where it cannot be run.
    preferUnplugged: true,
  };
}

export function wrapperManifest() {
  const description = "Lets AI coding agents search ZeroMind and drive the Zero engine";
  const aliases = PLATFORMS.map((platform) => [
    `${NAME}-${platformName(platform)}`,
    `npm:${NAME}@${platformManifest(platform).version}`,
  ]);
  return {
    ...manifest(fromCargo("version"), description),
    keywords: ["zeromind", "mcp", "mcp-server", "3d", "zero-engine"],
    // The MCP registry accepts a package only if it names its server.
    mcpName: "io.github.OrigoZero/zeromind",
    bin: { zeromind: "launcher.cjs" },
    engines: { node: ">=18" },
    optionalDependencies: Object.fromEntries(aliases),
  };
}
