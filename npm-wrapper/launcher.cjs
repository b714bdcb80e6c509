#!/usr/bin/env node
// Runs the binary in this machine's platform package. CommonJS, because Node starts it sooner.

const { accessSync, constants, readFileSync } = require("node:fs");

const FORWARDED = /** @type {const} */ (["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1"]);

const windows = process.platform === "win32";
const platform = `${process.platform}-${process.arch}`;
const platformPackage = `@origozero/zeromind-${platform}`;

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`zeromind: ${message}`);
  process.exit(1);
}

function explainAbsence() {
  const wrapper = JSON.parse(readFileSync(`${__dirname}/package.json`, "utf8"));
  if (!(platformPackage in wrapper.optionalDependencies)) {
    return `there is no prebuilt binary for ${platform}. With Rust, you can build one:
  cargo install --locked --git ${wrapper.repository.url.replace("git+", "")} zeromind`;
  }
  // npx never repairs a copy that it has cached.
  const cached = __dirname.match(/^.*[\\/]_npx[\\/][^\\/]+/)?.[0];
  const repair = cached
    ? `Delete ${cached}, then run:\n  npx -y --include=optional ${wrapper.name}`
    : `Run this, with --global for a global install:\n  npm install --include=optional ${wrapper.name}`;
  return `${platformPackage}, which holds the binary, is not installed.
It is an optional dependency: --omit=optional leaves it out, as does a failed download
or a node_modules folder from another system.
${repair}`;
}

function findBinary() {
  try {
    return require.resolve(`${platformPackage}/bin/zeromind${windows ? ".exe" : ""}`);
  } catch {
    return fail(explainAbsence());
  }
}

/** @param {unknown} error */
function cannotStart(error) {
  fail(`cannot start ${binary} (${error}).
Install the package again, on a file system that lets programs run.`);
}

/** Stays as the binary's parent, and ends as it does. */
function supervise() {
  for (const signal of FORWARDED) {
    // A Windows console signals the child too, and `kill` would give it no time to clean up.
    process.on(signal, () => windows || child.kill(signal));
  }
  // The child holds our very stdin, so it sees the end of it even if we have been killed.
  const child = require("node:child_process").spawn(binary, args, { stdio: "inherit" });
  child.on("error", cannotStart);
  child.on("exit", (code, signal) => {
    if (!signal) process.exit(code ?? 1);
    // A shell's way to say it, in case Node ignores this signal.
    process.exitCode = 128 + require("node:os").constants.signals[signal];
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}

const binary = findBinary();
const args = process.argv.slice(2);
/** @type {NodeJS.Process & {execve?(file: string, argv: string[], env: object): never}} */
const node = process;

try {
  // Node aborts when execve fails.
  accessSync(binary, constants.X_OK);
  if (node.execve && !windows) node.execve(binary, [binary, ...args], process.env);
  else supervise();
} catch (error) {
  cannotStart(error);
}
