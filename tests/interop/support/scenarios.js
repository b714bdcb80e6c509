// What every harness that a scripted model can drive must be able to do.
//
// A driver is an object with:
//   name                         the harness's name for `zeromind install`
//   install()                    installs the harness and gives the path of its program
//   livedIn(server)              a user's files, as `{path in the home: text}`, which register
//                                the MCP server `{command, args}` under the name "notes". Markdown
//                                among them is instructions that the harness loads
//   onboarding(home)             text that we wrote and that the harness must load
//   dialect                      the module under model/ for the API that it speaks
//   steps(calls)                 the dialect's steps that make these `{tool, args}` calls
//   run(home, modelUrl, prompt)  runs one unattended turn
// and perhaps:
//   installFlags                 more arguments for `zeromind install`

import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { startModel } from "../model/endpoint.js";
import { Home } from "./home.js";
import { assertNothingRunsIn } from "./processes.js";

const SUM_OF_SQUARES = "local sum = 0 for n = 1, 100 do sum += n * n end return sum";
export const NOTES_SERVER = fileURLToPath(new URL("notes-server.js", import.meta.url));

/** Where in the home a harness's folder is, once a variable has moved it. */
export const MOVED = "moved elsewhere";

/** `zeromind setup` finds the harness, which then connects. */
export async function connectsAfterSetup(t, harness) {
  const home = await homeWith(t, harness);
  await home.run("zeromind", ["setup", "--local", "--yes"]);
  await assertConnects(t, home, harness);
}

/** The harness connects after `zeromind install` in a home where it has never run. */
export async function connectsFromEmptyHome(t, harness) {
  const home = await homeWith(t, harness);
  await install(home, harness);
  await assertConnects(t, home, harness);
}

/** The same, for a user who has moved the harness's folder with `variable`. */
export async function connectsWhenMoved(t, harness, variable) {
  const home = await homeWith(t, harness);
  home.env[variable] = home.path(MOVED);
  await install(home, harness);
  assert.ok(existsSync(home.path(MOVED)), `the install ignored ${variable}`);
  await assertConnects(t, home, harness);
}

/** The same, from a path that a harness breaks if it splits or expands the entry's command. */
export async function connectsFromAwkwardPath(t, harness) {
  const home = await homeWith(t, harness);
  home.env.XDG_DATA_HOME = home.path("Jo's data");
  // A binary that is not on PATH registers a copy of itself in that folder.
  const download = home.path("downloads/zeromind");
  cpSync(process.env.ZEROMIND_BIN, download);
  rmSync(home.path("bin/zeromind"));
  await install(home, harness, download);
  rmSync(download);
  assert.ok(existsSync(home.path("Jo's data/zeromind/bin/zeromind")), "no copy was made");
  await assertConnects(t, home, harness);
}

/** The user's own server and instructions load beside ours, and alone after `zeromind uninstall`. */
export async function sharesLivedInConfig(t, harness) {
  const home = await homeWith(t, harness);
  const listed = home.path("notes-listed");
  const files = harness.livedIn({ command: process.execPath, args: [NOTES_SERVER, listed] });
  writeFiles(home, files);

  function assertUserKeptTheirs(shown, step) {
    assert.ok(existsSync(listed), `the user's server did not load after ${step}`);
    rmSync(listed);
    for (const path of Object.keys(files).filter((path) => path.endsWith(".md"))) {
      assert.ok(shown.includes(files[path].trim()), `${path} did not load after ${step}`);
    }
  }

  await install(home, harness);
  const onboarding = harness.onboarding(home);
  assertUserKeptTheirs(await assertConnects(t, home, harness), "install");

  await home.run("zeromind", ["uninstall", harness.name]);
  const { shown } = await turn(t, home, harness, []);
  assertUserKeptTheirs(shown, "uninstall");
  assert.ok(!/world_connect/.test(shown), "our tools outlived uninstall");
  assert.ok(!shown.includes(onboarding), "the onboarding outlived uninstall");
}

/** A throwaway home with the harness on its PATH. Nothing may run in it once the test has ended. */
export async function homeWith(t, harness) {
  const program = await harness.install();
  const home = await Home.create(t);
  t.after(() => assertNothingRunsIn(home.env.HOME));
  home.addToPath(program);
  return home;
}

/** Writes `{path in the home: text}`. */
export function writeFiles(home, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(home.path(path)), { recursive: true });
    writeFileSync(home.path(path), text);
  }
}

/** Of a skill, harnesses show only the description up front. */
export const skillDescription = (skill) => skill.match(/^description: "?(.+?)"?$/m)[1];

function install(home, { name, installFlags = [] }, program = "zeromind") {
  return home.run(program, ["install", name, "--local", ...installFlags]);
}

/** Runs Luau in a turn that has the onboarding. Gives the text that the model was shown. */
export async function assertConnects(t, home, harness) {
  const onboarding = harness.onboarding(home);
  assert.match(onboarding, /zeromind/i);
  const shown = await runLuau(t, home, harness);
  assert.ok(shown.includes(onboarding), `the harness did not load:\n${onboarding}`);
  return shown;
}

async function runLuau(t, home, harness) {
  const calls = [
    { tool: "world_create", args: { name: "Playground" } },
    { tool: "world_connect", args: { name: "Playground" } },
    { tool: "execute", args: { code: SUM_OF_SQUARES } },
  ];
  const { shown, results } = await turn(t, home, harness, harness.steps(calls));
  const [created, connected, executed] = results.slice(-calls.length).map(parseResult);
  assert.equal(created.name, "Playground");
  assert.equal(connected.ok, true);
  assert.equal(executed.result, 338_350);
  return shown;
}

/** Gives the text that the model was shown at first and at last, and the tool results by then. */
export async function turn(t, home, harness, steps) {
  const { url, requests } = await startModel(t, harness.dialect, steps);
  await harness.run(home, url, "Add up the first hundred squares.");
  assert.ok(requests.length > 0, "the harness never offered the model a tool");
  const results = harness.dialect.results(requests.at(-1));
  assert.equal(results.length, steps.length, `the turn ended after:\n${results.join("\n")}`);
  const [shown, last] = [requests[0], requests.at(-1)].map((body) => strings(body).join("\n"));
  return { shown, last, results };
}

/** Harnesses put their own words around a tool's JSON. */
function parseResult(text) {
  const json = text.match(/\{.*\}/s);
  assert.ok(json, `the model got no JSON: ${text}`);
  return JSON.parse(json[0]);
}

function strings(value) {
  return typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(strings);
}
