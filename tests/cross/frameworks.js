// Writes stand-ins for Apple's frameworks, which export the names that their crates declare. A link
// against them shows that nothing else is missing, but not that Apple has each name.
// Usage: node tests/cross/frameworks.js DIR

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { runInCheckout } from "../interop/support/cargo.js";

const CRATES = {
  CoreFoundation: ["core-foundation-sys", "objc2-core-foundation"],
  CoreServices: ["objc2-core-services"],
  IOKit: ["objc2-io-kit"],
  Security: ["security-framework-sys"],
  SystemConfiguration: ["system-configuration-sys"],
};
/** Apple's names start with a capital, or with a k before one. */
const DECLARED = /(?<=\b(?:fn|static|static mut) )k?[A-Z]\w+/g;

const { packages } = JSON.parse(await runInCheckout("cargo", ["metadata", "--format-version=1"]));

function declaredNames({ manifest_path }) {
  const folder = join(dirname(manifest_path), "src");
  const sources = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".rs"));
  return sources.flatMap((name) => readFileSync(join(folder, name), "utf8").match(DECLARED) ?? []);
}

for (const [framework, crates] of Object.entries(CRATES)) {
  const names = new Set(
    packages.filter(({ name }) => crates.includes(name)).flatMap(declaredNames),
  );
  const folder = join(process.argv[2], `${framework}.framework`);
  mkdirSync(folder, { recursive: true });
  const stub = `--- !tapi-tbd
tbd-version: 4
targets: [ arm64-macos ]
install-name: '/System/Library/Frameworks/${framework}.framework/Versions/A/${framework}'
exports:
  - targets: [ arm64-macos ]
    symbols: [ ${[...names].map((name) => `_${name}`).join(", ")} ]
...
`;
  writeFileSync(join(folder, `${framework}.tbd`), stub);
}
