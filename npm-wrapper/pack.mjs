// Packs the npm packages, and prints their paths, the wrapper last.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";
import { PLATFORMS, platformManifest, tarballName, wrapperManifest } from "./manifests.mjs";

/** @typedef {import("./manifests.mjs").Platform} Platform */
/** @typedef {{platform: Platform, binary: string, notices?: string}} Build */

const USAGE = `name an output folder and one source:
  node npm-wrapper/pack.mjs --binary PATH --out DIR     for this machine's platform
  node npm-wrapper/pack.mjs --archives DIR --out DIR    for all, from a release's archives`;

const NOTICES = "THIRD-PARTY-NOTICES";

const scratch = fs.mkdtempSync(join(tmpdir(), "zeromind-pack-"));
const newFolder = () => fs.mkdtempSync(join(scratch, "step-"));

/** @param {string} path */
const beside = (path) => fileURLToPath(new URL(path, import.meta.url));

/** @param {Platform} platform */
const binaryName = ({ os }) => (os === "win32" ? "zeromind.exe" : "zeromind");

/**
 * @param {string} binary
 * @returns {Build}
 */
function hostBuild(binary) {
  const { platform: os, arch } = process;
  const platform = PLATFORMS.find((known) => known.os === os && known.cpu === arch);
  if (!platform) throw new Error(`there is no platform package for ${os}-${arch}`);
  if (!fs.statSync(binary, { throwIfNoEntry: false })?.isFile()) {
    throw new Error(`${binary} is not a file; give --binary a built zeromind`);
  }
  return { platform, binary };
}

/**
 * @param {Platform} platform
 * @param {string} folder Holds the release's archives.
 * @returns {Build}
 */
function releasedBuild(platform, folder) {
  const zipped = platform.os === "win32";
  const extension = zipped ? ".zip" : ".tar.gz";
  const stems = platform.targets.map((target) => `zeromind-${target}`);
  const stem = stems.find((stem) => fs.existsSync(join(folder, stem + extension)));
  if (!stem) throw new Error(`${folder} has no ${stems[0]}${extension}; a release needs them all`);

  const [archive, cwd] = [resolve(folder, stem + extension), newFolder()];
  const members = [binaryName(platform), NOTICES].map((name) =>
    zipped ? name : `${stem}/${name}`,
  );
  const [program, flags] = zipped ? ["unzip", "-q"] : ["tar", "-xzf"];
  execFileSync(program, [flags, archive, ...members], { cwd, stdio: "pipe" });
  const [binary = "", notices] = members.map((member) => join(cwd, member));
  return { platform, binary, notices };
}

/**
 * Not `npm pack`, which has only the slowest level of compression.
 * @param {{name: string, version: string}} manifest
 * @param {Record<string, string>} programs The source of each executable file in the package.
 * @param {{out: string, level: number, notices?: string}} options
 */
function pack(manifest, programs, { out, level, notices }) {
  const cwd = newFolder();
  const json = join(cwd, "manifest.json");
  fs.writeFileSync(json, `${JSON.stringify(manifest, null, 2)}\n`);
  const texts = {
    "package.json": json,
    "README.md": beside("README.md"),
    LICENSE: beside("../LICENSE"),
    ...(notices && { [NOTICES]: notices }),
  };
  const members = Object.entries({ ...texts, ...programs }).map(([name, source]) => {
    const copy = join(cwd, "package", name);
    fs.mkdirSync(dirname(copy), { recursive: true });
    fs.copyFileSync(source, copy);
    fs.chmodSync(copy, name in programs ? 0o755 : 0o644);
    return `package/${name}`;
  });
  execFileSync("tar", ["--format=ustar", "--numeric-owner", "-cf", "package.tar", ...members], {
    cwd,
    // Keeps macOS from adding a file of attributes for each member.
    env: { ...process.env, COPYFILE_DISABLE: "1" },
  });

  const tarball = resolve(out, tarballName(manifest));
  fs.mkdirSync(out, { recursive: true });
  fs.writeFileSync(tarball, gzipSync(fs.readFileSync(join(cwd, "package.tar")), { level }));
  return tarball;
}

function main() {
  const text = /** @type {const} */ ({ type: "string" });
  const { values } = parseArgs({ options: { binary: text, archives: text, out: text } });
  const { binary = "", archives, out } = values;
  if (!out || !binary === !archives) throw new Error(USAGE);

  const builds = archives
    ? PLATFORMS.map((platform) => releasedBuild(platform, archives))
    : [hostBuild(binary)];
  // A release is downloaded many times; a local build is large, and used once.
  const options = { out, level: archives ? 9 : 1 };
  const tarballs = builds.map(({ platform, binary, notices }) =>
    pack(
      platformManifest(platform),
      { [`bin/${binaryName(platform)}`]: binary },
      { ...options, notices },
    ),
  );
  tarballs.push(pack(wrapperManifest(), { "launcher.cjs": beside("launcher.cjs") }, options));
  console.log(tarballs.join("\n"));
}

try {
  main();
} catch (error) {
  console.error(`pack.mjs: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
} finally {
  fs.rmSync(scratch, { recursive: true });
}
