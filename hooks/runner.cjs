// Runs `zeromind hook EVENT` for a plugin where there is no `sh`. See docs/hooks.md.
// Generated from templates/plugins/runner.cjs.
// Usage: node runner.cjs session-start HARNESS, or node runner.cjs EVENT
// It always exits 0, since a harness takes another status for a fault or a refusal.

const { execSync, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const { homedir } = require("node:os");
const { join } = require("node:path");

const VERSION = "1.0.0";
const FETCH_TIMEOUT_MS = 45_000;
const UNUSED_MS = 30 * 24 * 60 * 60 * 1000;

const [event = "", harness = ""] = process.argv.slice(2);
const name = process.platform === "win32" ? "zeromind.exe" : "zeromind";
const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "zeromind", "runner");
const state = join(cache, VERSION);
const binary = join(state, "npx", name);

function fetchBinary() {
  fs.mkdirSync(join(state, "npx"), { recursive: true });
  // Away from the project, whose .npmrc must have no say, and from the cache that the server's npx
  // is filling just now.
  const work = fs.mkdtempSync(join(state, "work."));
  try {
    const command = `npm install --prefix . --cache cache --fetch-retries 0 @origozero/zeromind@${VERSION}`;
    execSync(command, { cwd: work, stdio: "ignore", timeout: FETCH_TIMEOUT_MS });
    const platform = `${process.platform}-${process.arch}`;
    fs.renameSync(join(work, `node_modules/@origozero/zeromind-${platform}/bin`, name), binary);
  } finally {
    fs.rmSync(work, { recursive: true, force: true });
  }
}

/** Every start touches its version's folder, so the old ones belong to plugins that are gone. */
function removeUnusedVersions() {
  fs.utimesSync(state, new Date(), new Date());
  for (const folder of fs.readdirSync(cache).map((version) => join(cache, version))) {
    const isUnused = Date.now() - fs.statSync(folder).mtimeMs > UNUSED_MS;
    if (isUnused) fs.rmSync(folder, { recursive: true, force: true });
  }
}

function startSession() {
  try {
    if (!fs.existsSync(binary)) fetchBinary();
    removeUnusedVersions();
  } catch {
    // Whether there is a binary is all that matters below.
  }
  if (fs.existsSync(binary)) {
    const env = { ...process.env, ZEROMIND_RUNNER_MODE: "npx" };
    spawnSync(binary, ["hook", event, "--plugin", harness], { stdio: "inherit", env });
  } else {
    const additionalContext = "ZeroMind has no command-line program here. Use its MCP tools alone, starting with auth_status.";
    console.log(
      JSON.stringify({ hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } }),
    );
  }
}

if (event === "session-start") startSession();
else spawnSync(binary, ["hook", event], { stdio: "inherit" });
