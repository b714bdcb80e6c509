// Starts the stand-in for the service, which the Rust tests use too. See tests/stand-in.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { runInCheckout } from "./cargo.js";

/** One grey pixel. */
export const PICTURE =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==";

export const image = (data) => ({ type: "image", mimeType: "image/png", data });

const USUAL_REPLIES = {
  "GET /v1/me": { user: { id: "usr_1", is_agent: true } },
  "zeromind.search": { hits: [{ guid: "ast_oak", name: "Old oak" }] },
  capture: image(PICTURE),
  execute: { result: 42, state: { mode: "edit", paused: true } },
  play: { mode: "play", paused: false },
  write_file: { ok: true },
};

let building;

async function build() {
  const args = ["build", "--package=zeromind-stand-in", "--profile=stand-in"];
  const messages = await runInCheckout("cargo", [...args, "--message-format=json"]);
  const artifacts = messages.trim().split("\n").map(JSON.parse);
  return artifacts.find(({ executable }) => executable).executable;
}

/**
 * It has the world snowboard, `wld_snow`, open in the tab `ses_1`, and takes any secret with `sec_`
 * in it. `latency` is in ms. `seen()` gives the `lines`, `authorizations` and tool `calls` of the
 * requests since it was last called.
 */
export async function startService(t, { isHosted = false, latency = 0, replies = {} } = {}) {
  building ??= build();
  const { stdin, stdout } = spawn(await building, { stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => stdin.end());
  const lines = createInterface(stdout)[Symbol.asyncIterator]();
  const ask = async (line) => {
    stdin.write(`${line}\n`);
    return (await lines.next()).value;
  };
  const settings = {
    is_hosted: isHosted,
    latency_ms: latency,
    replies: { ...USUAL_REPLIES, ...replies },
  };
  return { url: await ask(JSON.stringify(settings)), seen: () => ask("").then(JSON.parse) };
}
