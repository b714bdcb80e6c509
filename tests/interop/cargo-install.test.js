// `cargo install --git`, from a repository that holds this checkout as it is now.

import { createHash } from "node:crypto";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { ROOT, runInCheckout, workspace } from "./support/cargo.js";
import { assertDoesTheJob, homeWithoutZeromind } from "./support/installed.js";

/** With nothing built yet, the whole workspace has to compile. */
const TIMEOUT_MS = 1_200_000;

/** The same in every run of one checkout, so that each build replaces the one before. */
const NAME = `zeromind-${createHash("sha256").update(ROOT).digest("hex").slice(0, 8)}`;

test("a copy from cargo install works without its sources", { timeout: TIMEOUT_MS }, async (t) => {
  const home = await homeWithoutZeromind(t);
  const { build_directory: builds } = await workspace();
  const repository = join(builds, NAME);
  try {
    await commitCheckout(home, repository);
    const source = ["--git", pathToFileURL(repository).href, "--locked", "zeromind"];
    // Dependencies come from the tests' build. The binary goes elsewhere: other tests run theirs.
    await runInCheckout("cargo", ["install", ...source, "--debug", "--root", home.path(".cargo")], {
      CARGO_BUILD_BUILD_DIR: builds,
      CARGO_TARGET_DIR: home.path("tmp/target"),
    });
  } finally {
    for (const folder of [repository, ...cargosClones()]) {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  await assertDoesTheJob(home, home.path(".cargo/bin/zeromind"));
});

async function commitCheckout(home, repository) {
  const author = ["-c", "user.name=interop", "-c", "user.email=interop@localhost"];
  const git = (...args) => home.run("git", ["-C", ROOT, ...author, ...args], place);
  const place = { GIT_DIR: repository, GIT_WORK_TREE: ROOT };
  await home.run("git", ["init", "--bare", repository]);
  await git("add", "--all");
  await git("commit", "--allow-empty", "--message=Snapshot");
}

function cargosClones() {
  const git = join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "git");
  return ["db", "checkouts"].flatMap((kind) => {
    const folder = join(git, kind);
    const names = existsSync(folder) ? readdirSync(folder) : [];
    return names.filter((name) => name.startsWith(NAME)).map((name) => join(folder, name));
  });
}
