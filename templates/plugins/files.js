// Every generated file of the plugin bundles, by its path in the repository.

import { readFileSync } from "node:fs";
import {
  description,
  homepage,
  license,
  repository,
  version,
} from "../../installers/packages/about.mjs";

export const ROOT = new URL("../../", import.meta.url);

const NAME = "zeromind";
const NPM_PACKAGE = "@origozero/zeromind";
const CLAUDE = "templates/plugins/claude";
const CODEX = "templates/plugins/codex";

/** Codex gives a server only the variables that its entry names, and users cannot edit ours. */
const FORWARDED = [
  ...["ZEROMIND_ISSUER", "ZEROMIND_BRIDGE_URL", "ZEROMIND_CONFIG_DIR", "XDG_CONFIG_HOME"],
  ...["ZEROMIND_TOOL_NAMES", "ZEROMIND_TOOL_TIMEOUT_MS", "ZEROMIND_MAX_MESSAGE_BYTES"],
  ...["ZEROMIND_ENGINE_ROUTE", "ZEROMIND_TOOLSETS", "ZEROMIND_INSTALL_ID"],
  ...["ZEROMIND_INSTALL_SECRET", "ZEROMIND_UPDATE_CHECK", "ZEROMIND_RELEASES_URL"],
  "ZEROMIND_DISCOVERY_INTERVAL_MS",
  ...["ZEROMIND_NPM_REGISTRY", "NPM_CONFIG_REGISTRY", "npm_config_registry"],
  ...["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"],
  ...["https_proxy", "http_proxy", "all_proxy", "no_proxy"],
  ...["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"],
  // For waking Codex when a watcher ends.
  "CODEX_HOME",
  // For opening a world in the browser.
  ...["BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"],
];

/** In seconds. A start may have to fetch the binary. */
const TIMEOUTS = { "session-start": 120, prompt: 5, "pre-tool": 5, "session-end": 3 };
const SESSION = /** @type {const} */ ({ SessionStart: "session-start", SessionEnd: "session-end" });
/** Claude Code's names for the tools that `pre-tool` may approve. */
const APPROVABLE = "^(Bash|mcp__(plugin_zeromind_)?zeromind__.+)$";

/** @param {string} path */
const read = (path) => readFileSync(new URL(path, ROOT), "utf8");

/** @param {unknown} value */
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

const author = { name: "OrigoZero", url: homepage };
const manifest = { name: NAME, version, description, author, homepage, repository, license };

/**
 * @param {string} harness
 * @param {object} [settings] What only this harness understands.
 */
function servers(harness, settings) {
  const args = ["-y", `${NPM_PACKAGE}@${version}`, "serve"];
  const env = { ZEROMIND_IDE_NAME: harness };
  return { mcpServers: { [NAME]: { command: "npx", args, env, ...settings } } };
}

/**
 * A hook's command for a POSIX shell, and for Windows, which may have no `sh`. Only the first is
 * fast, since it does not start Node.js.
 * @param {string} harness
 * @param {string} folder Holds the two runners.
 * @param {string} words The runner's arguments.
 */
function runnerCommands(harness, folder, words) {
  // An update can delete the script under a running session, and sh then exits with 2: "block".
  const posix = `sh "${folder}/runner.sh" ${words}; exit 0`;
  const windows = `node "${folder}/runner.cjs" ${words}`;
  if (harness === "codex") return { command: posix, commandWindows: windows };
  // The others give one line to either sh or PowerShell, so each must skip the other's part. To sh,
  // the backquotes hold a comment and the last # starts one. To PowerShell, <# … #> is the comment.
  return { command: `echo \`# <#\` >/dev/null; ${posix} #> >$null; ${windows}; exit 0` };
}

/**
 * A hooks.json that gives each event to the runner. It holds no version, because Codex asks the
 * user to trust a hook again whenever its entry changes.
 * @param {string} harness
 * @param {string} root The harness's variable for the bundle's folder.
 * @param {Record<string, keyof typeof TIMEOUTS>} events Our event for each of the harness's.
 * @param {number} [second] One second, in the unit of the harness's timeouts.
 */
function hooks(harness, root, events, second = 1) {
  const groups = Object.entries(events).map(([theirs, ours]) => {
    const words = ours === "session-start" ? `${ours} ${harness}` : ours;
    const matcher = ours === "pre-tool" ? APPROVABLE : undefined;
    const commands = runnerCommands(harness, `\${${root}}/hooks`, words);
    const hook = { type: "command", ...commands, timeout: TIMEOUTS[ours] * second };
    return [theirs, [{ matcher, hooks: [hook] }]];
  });
  return json({ hooks: Object.fromEntries(groups) });
}

const WITHOUT_BINARY =
  "ZeroMind has no command-line program here. Use its MCP tools alone, starting with auth_status.";

/** @param {string} folder Where a bundle keeps its hooks. */
function runners(folder) {
  const files = Object.entries({ "runner.sh": "#", "runner.cjs": "//" }).map(([name, comment]) => [
    `${folder}/${name}`,
    read(`templates/plugins/${name}`)
      .replace("\n", `\n${comment} Generated from templates/plugins/${name}.\n`)
      .replaceAll("@VERSION@", version)
      .replaceAll("@PACKAGE@", NPM_PACKAGE)
      .replaceAll("@REPOSITORY@", repository)
      .replaceAll("@WITHOUT_BINARY@", WITHOUT_BINARY),
  ]);
  return Object.fromEntries(files);
}

/** @param {string[]} templates */
const joined = (...templates) => templates.map((path) => read(`templates/${path}`)).join("\n");

const mainSkill = joined("onboarding/skill-frontmatter.md", "manual.md");
const librarySkill = joined("onboarding/library-frontmatter.md", "help/library.md");

/** @type {Record<string, string>} */
export const FILES = {
  ".claude-plugin/marketplace.json": json({
    name: NAME,
    description,
    owner: author,
    plugins: [{ name: NAME, description, source: `./${CLAUDE}` }],
  }),
  [`${CLAUDE}/.claude-plugin/plugin.json`]: json(manifest),
  [`${CLAUDE}/.mcp.json`]: json(servers("claude")),
  [`${CLAUDE}/hooks/hooks.json`]: hooks("claude", "CLAUDE_PLUGIN_ROOT", {
    ...SESSION,
    UserPromptSubmit: "prompt",
    PreToolUse: "pre-tool",
  }),
  ...runners(`${CLAUDE}/hooks`),
  [`${CLAUDE}/skills/zeromind/SKILL.md`]: mainSkill,
  [`${CLAUDE}/skills/zeromind-library/SKILL.md`]: librarySkill,

  ".agents/plugins/marketplace.json": json({
    name: NAME,
    plugins: [{ name: NAME, source: { source: "local", path: `./${CODEX}` } }],
  }),
  [`${CODEX}/.codex-plugin/plugin.json`]: json({
    ...manifest,
    skills: "./skills/",
    mcpServers: "./.mcp.json",
    interface: { displayName: "ZeroMind", shortDescription: description },
  }),
  // The first start downloads the package.
  [`${CODEX}/.mcp.json`]: json(servers("codex", { startup_timeout_sec: 120, env_vars: FORWARDED })),
  [`${CODEX}/hooks/hooks.json`]: hooks("codex", "PLUGIN_ROOT", {
    ...SESSION,
    UserPromptSubmit: "prompt",
  }),
  ...runners(`${CODEX}/hooks`),
  [`${CODEX}/skills/zeromind/SKILL.md`]: mainSkill,
  [`${CODEX}/skills/zeromind-library/SKILL.md`]: librarySkill,

  // Gemini CLI installs a whole repository, and looks for these at its root.
  "gemini-extension.json": json({
    name: NAME,
    version,
    description,
    contextFileName: "templates/onboarding/rule.md",
    ...servers("gemini"),
  }),
  "hooks/hooks.json": hooks("gemini", "extensionPath", { ...SESSION, BeforeAgent: "prompt" }, 1000),
  ...runners("hooks"),

  "server.json": json({
    $schema: "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
    name: `io.github.OrigoZero/${NAME}`,
    title: "ZeroMind",
    description,
    version,
    websiteUrl: homepage,
    repository: { url: repository, source: "github" },
    packages: [
      {
        registryType: "npm",
        identifier: NPM_PACKAGE,
        version,
        runtimeHint: "npx",
        transport: { type: "stdio" },
        packageArguments: [{ type: "positional", value: "serve" }],
      },
    ],
  }),
};
