// From spawn to the tool listing, and the commands that run once and exit.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { Home } from "../../interop/support/home.js";
import { offerThroughNpm } from "../../interop/support/registry.js";
import { startService } from "../../interop/support/service.js";
import { rustProgram, sdkServer, servers } from "../baselines/index.js";
import { compare, dropFromCache, mapSides, time } from "../measure.js";

export default async function (t, { peer }) {
  const home = await Home.create(t);
  home.env.ZEROMIND_ISSUER = (await startService(t)).url;
  await offerThroughNpm(t, home);
  await home.run("npm", ["install", "--global", "@origozero/zeromind"]);

  const timer = rustProgram("time-start");
  const start = (command) => async () => Number((await home.run(timer, command)).stdout);
  const starts = (title, commands) => {
    for (const [program] of Object.values(commands)) dropFromCache(program);
    return compare(title, mapSides(commands, start), { rounds: 41 });
  };
  await starts("spawn to tools/list", {
    ...servers(peer),
    "bare rmcp": [rustProgram("bare-rmcp")],
    "minimal SDK": sdkServer(),
  });
  await starts("the same, with --local", {
    zeromind: [process.env.ZEROMIND_BIN, "serve", "--local"],
  });
  await starts("the same, through the npm launcher", {
    zeromind: [home.path("npm-global/bin/zeromind")],
  });

  let sessions = 0;
  const run = (title, args, event, expected) => {
    const once = () => {
      const input = JSON.stringify({ session_id: `s${sessions++}`, cwd: home.project, ...event });
      const options = { input, cwd: home.project, env: home.env, encoding: "utf8" };
      assert.match(execFileSync(process.env.ZEROMIND_BIN, args, options), expected);
    };
    return compare(title, { zeromind: () => time(once) }, { rounds: 21 });
  };
  await home.run("zeromind", ["call", "world_connect", '{"name":"snowboard"}']);
  const hook = (name, event, expected) => run(`hook ${name}`, ["hook", name], event, expected);
  await hook("session-start", { hook_event_name: "SessionStart" }, /snowboard/);
  await hook("prompt", { hook_event_name: "UserPromptSubmit" }, /search/);
  const search = { tool_name: "mcp__zeromind__zeromind_search", tool_input: { q: "a" } };
  await hook("pre-tool", { hook_event_name: "PreToolUse", ...search }, /allow/);
  await hook("session-end", { hook_event_name: "SessionEnd" }, /^$/);

  const call = (title, ...args) =>
    compare(
      title,
      { zeromind: () => time(() => home.run("zeromind", ["call", ...args])) },
      { rounds: 21 },
    );
  await call("call execute", "execute", '{"code":"return 1"}');
  await home.run("zeromind", ["call", "--local", "world_create", '{"name":"a"}']);
  await call("call execute --local", "--local", "--world", "a", "execute", '{"code":"return 1"}');
}
