// Publishes what pack.mjs has packed, to the registry that npm is configured with.

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { PLATFORMS, platformManifest, tarballName, wrapperManifest } from "./manifests.mjs";

/** @typedef {{name: string, version: string} & Record<string, unknown>} Manifest */
/** @typedef {{versions: Record<string, Manifest>, "dist-tags": {latest?: string}}} Listing */

const USAGE = `choose one:
  node npm-wrapper/publish.mjs --check       fail if this version could not be published
  node npm-wrapper/publish.mjs --from DIR    publish the tarballs that pack.mjs wrote to DIR`;

const REGISTRY_TIMEOUT_MS = 60_000;

/** The fields that tell our wrapper and binaries from another program of the same name. */
const IDENTIFYING_FIELDS = ["optionalDependencies", "os", "cpu"];

/**
 * Not `npm view`, which answers from its cache when the registry fails.
 * @param {string} name
 * @returns {Promise<Listing>}
 */
async function fetchListing(name) {
  const registry = execFileSync("npm", ["config", "get", "registry"], { encoding: "utf8" }).trim();
  const url = `${registry.replace(/\/$/, "")}/${name.replace("/", "%2f")}`;
  // With AbortSignal.timeout, Node.js 20 exits without a word if the registry hangs up at once.
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(new Error("no answer")), REGISTRY_TIMEOUT_MS);
  try {
    const response = await fetch(url, { signal: timeout.signal });
    // A 404 is an error too: trusted publishing cannot create the package.
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    const listing = /** @type {Listing} */ (await response.json());
    if (!listing.versions || !listing["dist-tags"]) throw new Error("the answer lists no versions");
    return listing;
  } catch (error) {
    throw new Error(`cannot ask the registry about ${name}: ${describe(error)}`);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * @param {unknown} error
 * @returns {string}
 */
function describe(error) {
  if (!(error instanceof Error)) return String(error);
  return error.cause ? `${error.message} (${describe(error.cause)})` : error.message;
}

/**
 * @param {string} version Any version.
 * @param {string} release A version that is not a prerelease.
 */
function isHigher(version, release) {
  const [numbers] = version.split(/[-+]/);
  return numbers.localeCompare(release, "en", { numeric: true }) > 0;
}

/**
 * Whether an earlier run has published `manifest`. Throws if something else has its version.
 * @param {Manifest} manifest
 * @param {Listing} listing
 */
function isPublished(manifest, listing) {
  const found = listing.versions[manifest.version];
  if (!found) return false;
  if (IDENTIFYING_FIELDS.every((field) => isDeepStrictEqual(found[field], manifest[field]))) {
    return true;
  }
  throw new Error(
    `${manifest.name}@${manifest.version} is taken by another build; raise the version in Cargo.toml`,
  );
}

/** What is left to publish, in order. Throws if the registry cannot take this release. */
async function plan() {
  const wrapper = wrapperManifest();
  const { name, version } = wrapper;
  if (version.includes("-")) throw new Error(`${version} is a prerelease; those do not go to npm`);

  const listing = await fetchListing(name);
  const { latest } = listing["dist-tags"];
  if (latest && isHigher(latest, version)) {
    throw new Error(
      `the latest ${name} is ${latest}, higher than ${version}; raise the version in Cargo.toml`,
    );
  }
  const uploads = [
    ...PLATFORMS.map((platform) => ({ manifest: platformManifest(platform), tag: "binary" })),
    // Last, so that nobody can install it before its binaries exist.
    { manifest: wrapper, tag: "latest" },
  ];
  return uploads.filter(({ manifest }) => !isPublished(manifest, listing));
}

async function main() {
  const { values } = parseArgs({
    options: { check: { type: "boolean" }, from: { type: "string" } },
  });
  const { check, from } = values;
  if (!check === !from) throw new Error(USAGE);

  const uploads = await plan();
  const versions = uploads.map(({ manifest }) => manifest.version);
  console.log(`Left to publish: ${versions.join(", ") || "nothing"}`);
  if (!from) return;

  /** @param {Manifest} manifest */
  const tarball = (manifest) => resolve(from, tarballName(manifest));
  const missing = uploads.map(({ manifest }) => tarball(manifest)).find((it) => !existsSync(it));
  if (missing) throw new Error(`${missing} is missing; run pack.mjs with --archives first`);
  for (const { manifest, tag } of uploads) {
    execFileSync("npm", ["publish", "--tag", tag, tarball(manifest)], { stdio: "inherit" });
  }
}

try {
  await main();
} catch (error) {
  console.error(`publish.mjs: ${describe(error)}`);
  process.exitCode = 1;
}
