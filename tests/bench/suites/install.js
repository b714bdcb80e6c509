// Installs beside add-mcp's, into configs of growing size, and doctor over every harness.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Home } from "../../interop/support/home.js";
import { npmProgram } from "../../interop/support/packages.js";
import { compare, time } from "../measure.js";

const server = (n) => ({ command: `/opt/server-${n}`, args: ["--port", `${n}`] });
const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join("");

/** A config of about `bytes`, filled the way that each one grows in use. */
const CONFIGS = {
  claude: {
    theirs: "claude-code",
    path: ".claude.json",
    fill(bytes) {
      const project = (n) => [
        `/projects/p${n}`,
        { history: ["fix it ".repeat(20)], mcpServers: { a: server(n) } },
      ];
      const projects = Object.fromEntries(
        Array.from({ length: bytes / 370 }, (_, n) => project(n)),
      );
      return JSON.stringify({ projects }, null, 2);
    },
  },
  cursor: {
    theirs: "cursor",
    path: ".cursor/mcp.json",
    fill: () => JSON.stringify({ mcpServers: { a: server(1), b: server(2) } }, null, 2),
  },
  codex: {
    theirs: "codex",
    path: ".codex/config.toml",
    fill: (bytes) =>
      lines(bytes / 50, (n) => `[projects."/projects/p${n}"]\ntrust_level = "trusted"\n\n`),
  },
  goose: {
    theirs: "goose",
    path: ".config/goose/config.yaml",
    fill: (bytes) =>
      `extensions:\n${lines(bytes / 70, (n) => `  e${n}:\n    cmd: /opt/e${n}\n    args: []\n    enabled: true # on\n`)}`,
  },
};

const CASES = [
  ["claude", [1e3, 1e6, 20e6, 50e6]],
  ["cursor", [1e3]],
  ["codex", [1e3, 1e5, 1e6]],
  ["goose", [1e3, 1e5, 1e6]],
];

export default async function (t) {
  const addMcp = npmProgram("add-mcp@2.4.0", "add-mcp");
  for (const [harness, sizes] of CASES) {
    for (const bytes of sizes) {
      const { theirs, path, fill } = CONFIGS[harness];
      const content = fill(bytes);
      const side = (program, args) => async () => {
        const home = await Home.create(t);
        mkdirSync(dirname(home.path(path)), { recursive: true });
        writeFileSync(home.path(path), content, { flush: true });
        // Another harness's install puts the binary in its place.
        await home.run("zeromind", ["install", "kiro"]);
        const took = await time(() => home.run(program, args));
        assert.match(home.read(path), /zeromind/);
        return took;
      };
      const entry = [process.env.ZEROMIND_BIN, "--args", "serve", "--name", "zeromind"];
      const sides = {
        zeromind: side("zeromind", ["install", harness]),
        "add-mcp": side(addMcp, [...entry, "--agent", theirs, "--global", "--yes"]),
      };
      await compare(`install ${harness}, ${bytes / 1e3} KB`, sides, {
        rounds: bytes > 1e5 ? 3 : 7,
      });
    }
  }

  const home = await Home.create(t);
  const known = JSON.parse((await home.run("zeromind", ["install", "--list", "--json"])).stdout);
  await home.run("zeromind", ["install", "--local", ...known.map(({ id }) => id)]);
  await compare("doctor, every agent", {
    zeromind: () => time(() => home.run("zeromind", ["doctor"])),
  });
}
