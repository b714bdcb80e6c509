// An npm registry on loopback that serves our packed tarballs.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { listen } from "./loopback.js";
import { systemProgram } from "./packages.js";

export const CHECKOUT = fileURLToPath(new URL("../../..", import.meta.url));

const run = promisify(execFile);
let packedBinary;

/**
 * Makes `npx -y @origozero/zeromind` run the binary under test in `home`, or else what
 * `tarballs` hold. Gives the registry.
 */
export async function offerThroughNpm(t, home, tarballs) {
  const registry = await startRegistry(t);
  await registry.publish(tarballs ?? (await ourTarballs()));
  useRegistry(home, registry.url);
  return registry;
}

/** Gives `home` npm and npx, set up for the registry at `url`. */
export function useRegistry(home, url) {
  for (const program of ["npm", "npx"]) home.addToPath(systemProgram(program));
  // In a file, because some harnesses drop their environment.
  const settings = [`registry=${url}`, `prefix=${home.path("npm-global")}`];
  const quiet = ["audit=false", "fund=false", "update-notifier=false"];
  writeFileSync(home.path(".npmrc"), `${[...settings, ...quiet].join("\n")}\n`);
}

/** The tarballs of the binary under test, the wrapper last. A test file packs them only once. */
export function ourTarballs() {
  if (!packedBinary) {
    const out = mkdtempSync(join(tmpdir(), "zeromind-tarballs-"));
    process.once("exit", () => rmSync(out, { recursive: true }));
    packedBinary = pack(["--binary", process.env.ZEROMIND_BIN, "--out", out]);
  }
  return packedBinary;
}

/** Runs the packer of `checkout`, and gives the paths that it printed. */
export async function pack(args, checkout = CHECKOUT) {
  const { stdout } = await run(process.execPath, [join(checkout, "npm-wrapper/pack.mjs"), ...args]);
  return stdout.trimEnd().split("\n");
}

/** The text of a file in a package's tarball. */
export async function packedFile(tarball, name) {
  return (await run("tar", ["-xzOf", tarball, `package/${name}`])).stdout;
}

/** Whatever was published last is `latest`. */
async function startRegistry(t) {
  const bodies = new Map();
  const server = createServer((request, response) => {
    const body = bodies.get(decodeURIComponent(request.url));
    // The public registry, too, lets clients keep its answers for five minutes.
    const headers = { connection: "close", "cache-control": "public, max-age=300" };
    response.writeHead(body ? 200 : 404, headers).end(body);
  });
  const url = await listen(t, server);

  async function publish(tarballs) {
    for (const tarball of tarballs) {
      const manifest = JSON.parse(await packedFile(tarball, "package.json"));
      const { name, version } = manifest;
      const [path, bytes] = [`/${name}/-/${basename(tarball)}`, readFileSync(tarball)];
      const integrity = `sha512-${createHash("sha512").update(bytes).digest("base64")}`;
      const { versions = {} } = JSON.parse(bodies.get(`/${name}`) ?? "{}");
      versions[version] = { ...manifest, dist: { tarball: url + path, integrity } };
      bodies.set(path, bytes);
      bodies.set(`/${name}`, JSON.stringify({ name, "dist-tags": { latest: version }, versions }));
      bodies.set(`/${name}/latest`, JSON.stringify(versions[version]));
    }
  }

  return { url, publish };
}
