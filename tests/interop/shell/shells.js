// The two shells. Each runs a command line on fresh fixtures and gives what came of it:
// `{ stdout, stderr, status, files }`, where `files` maps the path of each new or changed file to
// its content, of each new folder to "folder", and of whatever has gone to "removed".

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { FINISH, LARGE } from "./fixtures.js";

const FOLDER = "folder";
const leftOut = (line) => LARGE.filter((name) => !line.includes(name));

function readTree(root) {
  const tree = new Map();
  for (const entry of readdirSync(root, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    tree.set(relative(root, path), entry.isDirectory() ? FOLDER : readFileSync(path));
  }
  return tree;
}

/** `after` may give `true` for a file that is as it was. */
function changes(before, after, line) {
  const isSame = (old, now) => now === true || old === now || (old?.equals && now.equals?.(old));
  const changed = [...after].filter(([path, now]) => !isSame(before.get(path), now));
  const gone = [...before.keys()].filter((it) => !after.has(it) && !leftOut(line).includes(it));
  return Object.fromEntries([...changed, ...gone.map((path) => [path, "removed"])]);
}

export class RealShell {
  #home;

  constructor(home, files) {
    this.#home = home;
    for (const [name, content] of Object.entries(files)) {
      const path = home.path(`fixtures/${name}`);
      mkdirSync(name.endsWith("/") ? path : dirname(path), { recursive: true });
      if (!name.endsWith("/")) writeFileSync(path, content, { mode: 0o755 });
    }
    assert.equal(this.#bash(FINISH, "fixtures").status, 0);
    this.fixtures = readTree(home.path("fixtures"));
  }

  #bash(line, folder, input = "") {
    const { HOME, PATH, TMPDIR } = this.#home.env;
    const env = { HOME, PATH, TMPDIR, LC_ALL: "C.UTF-8", TZ: "UTC" };
    const cwd = this.#home.path(folder);
    // Node.js gives a child sockets, and bash reads its startup files if stdin is one.
    return spawnSync("bash", ["--norc", "-c", line], { cwd, env, input, maxBuffer: 1 << 28 });
  }

  run(line) {
    const work = this.#home.path("project/work");
    rmSync(work, { recursive: true, force: true });
    this.#bash(
      `cp -a fixtures project/work && cd project/work && rm -f ${leftOut(line).join(" ")}`,
      "",
    );
    const { stdout, stderr, status } = this.#bash(line, "project/work");
    const files = changes(this.fixtures, readTree(work), line);
    return { stdout: stdout.toString(), stderr: stderr.toString(), status, files };
  }

  /** What the real programs find in an archive, whose own bytes depend on who packed it. */
  unpack(name, content) {
    const command = name.endsWith(".zip")
      ? "cat > ../packed.zip && unzip -qo ../packed.zip"
      : /\.(tar|tgz|tar\.gz)$/.test(name)
        ? "cat > ../packed && tar -xf ../packed && tar -tf ../packed | sort > names"
        : "gunzip > content";
    rmSync(this.#home.path("unpacked"), { recursive: true, force: true });
    mkdirSync(this.#home.path("unpacked"));
    const { status } = this.#bash(command, "unpacked", content);
    return status === 0 ? Object.fromEntries(readTree(this.#home.path("unpacked"))) : content;
  }
}

/** Lists /source/work without the shell, and says which files are as in the fixtures. */
const SURVEY = `
  local found = {}
  local function visit(path)
    for _, entry in vfs.list("/source/work/" .. path) do
      local name = path .. entry.name
      local ok, old = pcall(vfs.read, "/tmp/fixtures/" .. name)
      local isFolder = entry.type == "folder"
      table.insert(found, { name, isFolder, not isFolder and ok and old == vfs.read("/source/work/" .. name) })
      if isFolder then visit(name .. "/") end
    end
  end
  visit("")
  return found`;

export class OurShell {
  #client = new Client({ name: "interop", version: "1.0.0" });
  #fixtures;

  static async start(t, home, fixtures) {
    const shell = new OurShell();
    t.after(() => shell.#client.close());
    const server = { command: "zeromind", args: ["serve", "--local"], cwd: home.project };
    const { ZEROMIND_ISSUER: _, ...env } = home.env;
    await shell.#client.connect(new StdioClientTransport({ ...server, env }));
    const { guid } = await shell.#call("world_create", { name: "Shell" });
    await shell.#call("world_connect", { guid });
    for (const [name, content] of fixtures) {
      const path = `/tmp/fixtures/${name}`;
      if (content === FOLDER) await shell.bash(`mkdir -p '${path}'`);
      else await shell.#call("write_file", { path, content_b64: content.toString("base64") });
    }
    const times = FINISH.split("\n").filter((line) => line.includes("touch"));
    assert.equal((await shell.bash(["cd /tmp/fixtures", ...times].join("\n"))).exit_code, 0);
    shell.#fixtures = fixtures;
    return shell;
  }

  async #call(name, args) {
    const { content } = await this.#client.callTool({ name, arguments: args });
    const reply = JSON.parse(content[0].text);
    // The server saves a long reply in a file.
    return reply.preview ? JSON.parse(readFileSync(reply.path, "utf8")) : reply;
  }

  bash(command) {
    return this.#call("bash", { command });
  }

  async run(line) {
    const names = [...this.#fixtures.keys()].filter((name) => !name.includes("/"));
    const copied = names.filter((name) => !leftOut(line).includes(name)).map((it) => `'./${it}'`);
    await this.bash(`rm -rf work; mkdir work; cd /tmp/fixtures; cp -a ${copied.join(" ")} ~/work`);
    const reply = await this.bash(`cd work; export LC_ALL=C.UTF-8; ${line}`);
    const tree = new Map();
    for (const [name, isFolder, isSame] of (await this.#call("execute", { code: SURVEY })).result) {
      tree.set(name, isFolder ? FOLDER : isSame || (await this.#read(`work/${name}`)));
    }
    const files = changes(this.#fixtures, tree, line);
    return { stdout: reply.stdout, stderr: reply.stderr, status: reply.exit_code, files };
  }

  async #read(path) {
    const { content, content_b64 } = await this.#call("read_file", { path });
    return content === undefined ? Buffer.from(content_b64, "base64") : Buffer.from(content);
  }
}
