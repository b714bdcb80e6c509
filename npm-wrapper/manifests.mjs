// The platforms, and the package.json of the wrapper and of each binary.
//
// All are versions of one npm package, because trusted publishing cannot create a package. The
// wrapper is X.Y.Z and a binary is X.Y.Z-OS-CPU, which the wrapper installs under an alias.

import * as about from "../installers/packages/about.mjs";

/**
 * @typedef {object} Platform
 * @property {string} os As `process.platform`.
 * @property {string} cpu As `process.arch`.
 * @property {string[]} targets The Rust targets that can supply the binary, the best first.
 */

/** @param {string} cpu */
const linux = (cpu) => [`${cpu}-unknown-linux-musl`, `${cpu}-unknown-linux-gnu`];

/** @type {Platform[]} */
export const PLATFORMS = [
  { os: "linux", cpu: "x64", targets: linux("x86_64") },
  { os: "linux", cpu: "arm64", targets: linux("aarch64") },
  { os: "darwin", cpu: "x64", targets: ["x86_64-apple-darwin"] },
  { os: "darwin", cpu: "arm64", targets: ["aarch64-apple-darwin"] },
  { os: "win32", cpu: "x64", targets: ["x86_64-pc-windows-msvc"] },
  { os: "win32", cpu: "arm64", targets: ["aarch64-pc-windows-msvc"] },
];

const NAME = "@origozero/zeromind";

/** @param {Platform} platform */
const platformName = ({ os, cpu }) => `${os}-${cpu}`;

/** @param {{name: string, version: string}} manifest */
export const tarballName = ({ name, version }) =>
  `${name.replace("@", "").replace("/", "-")}-${version}.tgz`;

/**
 * @param {string} version
 * @param {string} description
 */
function manifest(version, description) {
  return {
    name: NAME,
    version,
    description,
    license: about.license,
    homepage: about.homepage,
    repository: { type: "git", url: `git+${about.repository}.git` },
    publishConfig: { access: "public" },
  };
}

/** @param {Platform} platform */
export function platformManifest(platform) {
  const version = `${about.version}-${platformName(platform)}`;
  return {
    ...manifest(version, `The binary that ${NAME} runs on this platform`),
    os: [platform.os],
    cpu: [platform.cpu],
    // Yarn would otherwise keep the binary in a zip file, where it cannot be run.
    preferUnplugged: true,
  };
}

export function wrapperManifest() {
  const aliases = PLATFORMS.map((platform) => [
    `${NAME}-${platformName(platform)}`,
    `npm:${NAME}@${platformManifest(platform).version}`,
  ]);
  return {
    ...manifest(about.version, about.description),
    keywords: ["zeromind", "mcp", "mcp-server", "3d", "zero-engine"],
    // The MCP registry accepts a package only if it names its server.
    mcpName: "io.github.OrigoZero/zeromind",
    bin: { zeromind: "launcher.cjs" },
    engines: { node: ">=18" },
    optionalDependencies: Object.fromEntries(aliases),
  };
}
