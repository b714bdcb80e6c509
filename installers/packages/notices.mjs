// Prints the licences of the crates that go into the binary, on any of our targets.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {{id: string, name: string, version: string, license: ?string, source: ?string, manifest_path: string}} Crate */
/** @typedef {{id: string, deps: {pkg: string, dep_kinds: {kind: ?string}[]}[]}} Resolved */

const LICENCE_FILE = /^(licen[cs]e|copying|copyright|notice|lua_licen[cs]e)/i;

/** @type {{packages: Crate[], resolve: {nodes: Resolved[]}}} */
const { packages, resolve } = JSON.parse(
  execFileSync("cargo", ["metadata", "--locked", "--format-version=1"], {
    cwd: dirname(fileURLToPath(import.meta.url)),
    encoding: "utf8",
    maxBuffer: 1 << 28,
  }),
);

/** Build dependencies count too: Luau's sources come from one. */
function usedCrates() {
  const used = new Set(packages.filter(({ name }) => name === "zeromind").map(({ id }) => id));
  for (const id of used) {
    for (const { pkg, dep_kinds } of resolve.nodes.find((node) => node.id === id)?.deps ?? []) {
      if (dep_kinds.some(({ kind }) => kind !== "dev")) used.add(pkg);
    }
  }
  return packages.filter(({ id, source }) => source && used.has(id));
}

/**
 * Code that a crate has taken in keeps its licence in its own folder.
 * @param {string} folder
 * @returns {string[]}
 */
function licenceTexts(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return licenceTexts(path);
    const isLicence = LICENCE_FILE.test(entry.name) && !entry.name.endsWith(".rs");
    return isLicence ? [readFileSync(path, "utf8").replaceAll("\r\n", "\n").trim()] : [];
  });
}

/** @type {Map<string, string[]>} */
const cratesByText = new Map();
for (const { name, version, license, manifest_path } of usedCrates()) {
  const texts = licenceTexts(dirname(manifest_path));
  for (const text of texts.length > 0 ? new Set(texts) : [`Licensed under ${license}.`]) {
    cratesByText.set(text, [...(cratesByText.get(text) ?? []), `${name} ${version}`]);
  }
}

console.log(
  "ZeroMind is built from the works below, each under the licence that follows its name.",
);
for (const [text, crates] of cratesByText) {
  console.log(`\n${"=".repeat(79)}\n${crates.join("\n")}\n${"-".repeat(79)}\n${text}`);
}
