// A throwaway home, and programs started inside it with none of the caller's environment.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { text } from "node:stream/consumers";
import { deadEnd } from "./loopback.js";

export class Home {
  #root = realpathSync(mkdtempSync(join(tmpdir(), "zeromind-interop-")));
  #stops = [];

  /** The home, and whatever still runs in it, goes when the test `t` ends. */
  static async create(t) {
    const home = new Home(await deadEnd(t));
    t.after(() => home.#remove());
    await home.run("git", ["init", "--quiet"]);
    return home;
  }

  constructor(nowhere) {
    for (const folder of ["bin", "project", "tmp"]) mkdirSync(this.path(folder));
    this.project = this.path("project");
    this.env = {
      HOME: this.#root,
      PATH: `${this.path("bin")}:/usr/bin:/bin`,
      TMPDIR: this.path("tmp"),
      ZEROMIND_ISSUER: nowhere,
      ZEROMIND_NPM_REGISTRY: nowhere,
      ZEROMIND_RELEASES_URL: nowhere,
    };
    const proxy = { http_proxy: nowhere, https_proxy: nowhere, no_proxy: "127.0.0.1,localhost" };
    for (const [name, value] of Object.entries(proxy)) {
      this.env[name] = this.env[name.toUpperCase()] = value;
    }
    this.addToPath(process.execPath, "node");
    this.addToPath(process.env.ZEROMIND_BIN, "zeromind");
  }

  path(relative) {
    return join(this.#root, relative);
  }

  read(relative) {
    return readFileSync(this.path(relative), "utf8");
  }

  addToPath(program, name = basename(program)) {
    symlinkSync(program, this.path(`bin/${name}`));
  }

  /** Starts a program in the project folder. `stop` ends it and waits until it has gone. */
  start(program, args, env = {}) {
    const child = spawn(program, args, {
      cwd: this.project,
      env: { ...this.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    const exited = once(child, "exit").then(([code, signal]) => code ?? signal);
    const stop = () => {
      child.kill();
      return exited;
    };
    this.#stops.push(stop);
    return { stdout: child.stdout, stderr: text(child.stderr), exited, stop };
  }

  /** Runs a program that must succeed, and gives what it printed. */
  async run(program, args, env) {
    const child = this.start(program, args, env);
    const [status, stdout, stderr] = await Promise.all([
      child.exited,
      text(child.stdout),
      child.stderr,
    ]);
    assert.equal(status, 0, `${program} ${args.join(" ")}: status ${status}\n${stdout}${stderr}`);
    return { stdout, stderr };
  }

  async #remove() {
    await Promise.allSettled(this.#stops.map((stop) => stop()));
    rmSync(this.#root, { recursive: true, maxRetries: 5 });
  }
}
