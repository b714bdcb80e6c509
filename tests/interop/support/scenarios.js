// What every harness must be able to do, whatever its driver.
//
// A driver is an object with:
//   install()                    installs the harness and gives the path of its program
//   dialect                      the module under model/ for the API that it speaks
//   onboarding(home)             text that setup wrote and that the model must be shown
//   steps(calls)                 the dialect's steps that make these `{tool, args}` calls
//   run(home, modelUrl, prompt)  runs one unattended turn

import assert from "node:assert/strict";
import { startModel } from "../model/endpoint.js";
import { Home } from "./home.js";

const SUM_OF_SQUARES = "local sum = 0 for n = 1, 100 do sum += n * n end return sum";

/** After `zeromind setup`, the harness onboards its model and runs Luau in a new world. */
export async function runsLuauAfterSetup(t, harness) {
  const home = await Home.create(t);
  home.addToPath(harness.install());
  await home.run("zeromind", ["setup", "--local", "--yes"]);

  const calls = [
    { tool: "world_create", args: { name: "Playground" } },
    { tool: "world_connect", args: { name: "Playground" } },
    { tool: "execute", args: { code: SUM_OF_SQUARES } },
  ];
  const model = await startModel(t, harness.dialect, harness.steps(calls));
  await harness.run(home, model.url, "Add up the first hundred squares.");

  const onboarding = harness.onboarding(home);
  assert.match(onboarding, /zeromind/i);
  const shown = strings(model.requests[0]).some((text) => text.includes(onboarding));
  assert.ok(shown, `the model was not shown:\n${onboarding}`);

  const results = harness.dialect.results(model.requests.at(-1)).slice(-calls.length);
  const [created, connected, executed] = results.map(parseResult);
  assert.equal(created.name, "Playground");
  assert.equal(connected.ok, true);
  assert.equal(executed.result, 338_350);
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
