import assert from "node:assert/strict";
import { claude } from "./harnesses/claude.js";
import { codexDirect } from "./harnesses/codex.js";
import { homeWith, turn, writeFiles } from "./support/scenarios.js";
import { PICTURE, startService } from "./support/service.js";
import { test } from "./support/test.js";

const SECRET = "ins_sec_0123456789";
const CALLS = [
  { tool: "zeromind_search", args: { q: ["a tree", "an oak"] } },
  { tool: "world_connect", args: { name: "snowboard" } },
  { tool: "execute", args: { code: "return 6 * 7" } },
  { tool: "play", args: {} },
  { tool: "capture", args: {} },
];

/** What `link`, `install claude-code` and `install codex` of the TypeScript package 0.8 leave. */
function filesOfThePackage(issuer) {
  const url = `${issuer}/mcp`;
  const variable = "ZEROMIND_INSTALL_SECRET";
  const headers = { Authorization: `Bearer \${${variable}}`, "X-ZM-Harness": "claude-code" };
  return {
    ".config/zero/session.json": JSON.stringify({
      install_id: "ins_8",
      install_secret: SECRET,
      issuer,
    }),
    ".claude/settings.json": JSON.stringify({
      env: { [variable]: SECRET },
      mcpServers: { zeromind: { type: "http", url, headers } },
    }),
    ".codex/config.toml": `# >>> zeromind >>>
[mcp_servers.zeromind]
url = "${url}"
http_headers = { Authorization = "Bearer ${SECRET}", X-ZM-Harness = "codex" }
# <<< zeromind <<<
`,
  };
}

for (const harness of [claude, codexDirect]) {
  test(`${harness.name} works in a world after an upgrade from 0.8, with no new link`, async (t) => {
    const service = await startService(t, { isHosted: true });
    const home = await homeWith(t, harness);
    writeFiles(home, filesOfThePackage(service.url));

    const said = JSON.stringify(await home.run("zeromind", ["setup", "--yes"]));
    assert.match(said, /Linked to/);
    assert.ok(!said.includes(SECRET), "setup showed the secret");

    const { last } = await turn(t, home, harness, harness.steps(CALLS));
    for (const result of ["Old oak", "ses_1", "paused", PICTURE]) {
      assert.ok(last.includes(result), `${result} did not reach the model`);
    }
    const { calls, lines, authorizations } = await service.seen();
    const inEngine = calls.filter(({ name }) => !name.includes("."));
    assert.deepEqual(
      inEngine.map(({ name }) => name),
      ["execute", "play", "capture"],
    );
    assert.equal(new Set(inEngine.map(({ thread }) => thread)).size, 1);
    assert.ok(!lines.some((line) => /register|link-codes|bridge/.test(line)));
    assert.deepEqual(authorizations, [`Bearer ${SECRET}`]);
  });
}
