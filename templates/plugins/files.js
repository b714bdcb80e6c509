// Every generated file of the plugin bundles, by its path in the repository.

import { readFileSync } from "node:fs";

export const ROOT = new URL("../../", import.meta.url);

const NAME = "zeromind";
const NPM_PACKAGE = "@origozero/zeromind";
const CLAUDE = "templates/plugins/claude";
const CODEX = "templates/plugins/codex";

/** Codex gives a server only the variables that its entry names, and users cannot edit ours. */
const FORWARDED = [
  ...["ZEROMIND_ISSUER", "ZEROMIND_BRIDGE_URL", "ZEROMIND_CONFIG_DIR", "XDG_CONFIG_HOME"],
  ...["ZEROMIND_TOOL_NAMES", "ZEROMIND_TOOL_TIMEOUT_MS", "ZEROMIND_MAX_MESSAGE_BYTES"],
  ...["ZEROMIND_NPM_REGISTRY", "NPM_CONFIG_REGISTRY", "npm_config_registry"],
  ...["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"],
  ...["https_proxy", "http_proxy", "all_proxy", "no_proxy"],
  ...["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"],
  // For opening a world in the browser.
  ...["BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"],
];

/** @param {string} path */
const read = (path) => readFileSync(new URL(path, ROOT), "utf8");

/** @param {unknown} value */
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

/** @param {string} key */
function cargo(key, manifest = "Cargo.toml") {
  const value = read(manifest).match(new RegExp(`^${key} = "(.+)"`, "m"))?.[1];
  if (!value) throw new Error(`${manifest} has no ${key}`);
  return value;
}

const version = cargo("version");
const description = cargo("description", "cli/Cargo.toml");
const homepage = cargo("homepage");
const repository = cargo("repository");
const author = { name: "OrigoZero", url: homepage };
const license = cargo("license");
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
  [`${CODEX}/skills/zeromind/SKILL.md`]: mainSkill,
  [`${CODEX}/skills/zeromind-library/SKILL.md`]: librarySkill,

  // Gemini CLI installs a whole repository, and looks for this at its root.
  "gemini-extension.json": json({
    name: NAME,
    version,
    description,
    contextFileName: "templates/onboarding/rule.md",
    ...servers("gemini"),
  }),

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
