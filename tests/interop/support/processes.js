// Finds what a harness left running. Linux only.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Servers end a moment after their harness does. */
const GRACE_MS = 20_000;

/** Fails, after ending them, if processes still work in the throwaway folder `root`. */
export async function assertNothingRunsIn(root) {
  const deadline = Date.now() + GRACE_MS;
  while (processesIn(root).length > 0 && Date.now() < deadline) await sleep(100);
  const left = processesIn(root);
  for (const { pid } of left) process.kill(pid, "SIGKILL");
  assert.deepEqual(left, [], "processes were left running");
}

function processesIn(root) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      if (!readlinkSync(`/proc/${pid}/cwd`).startsWith(root)) return [];
      const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
      return [{ pid: Number(pid), command }];
    } catch {
      // Not a process, not ours, or gone by now.
      return [];
    }
  });
}
