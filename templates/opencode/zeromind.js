// ZeroMind's OpenCode plugin: starts a new turn when a watcher ends.

import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * @typedef {{ id: string, path: string }} Watcher
 * @typedef {{ command?: string[], environment?: Record<string, string> }} Server
 * @typedef {{ content?: { text?: string }[] }} ToolResult
 * @typedef {{ agent?: string, model?: { providerID: string, modelID: string, variant?: string } }} Mode
 * @typedef {{ session: {
 *   get(request: { path: { id: string } }): Promise<{ data?: { parentID?: string } }>,
 *   promptAsync(request: { path: { id: string }, body: object }): Promise<unknown>,
 * } }} Client
 */

const POLL_MS = 500;
/** Time for a `wait` in progress to hand the outcome over itself. */
const GRACE_MS = 1500;
const OUR_PROGRAM = /(^|[\\/])zeromind(\.exe|\.cmd|@[^\\/]+)?$/;
const ENDINGS = ["fired", "timeout", "lost"];

/** OpenCode loads both a project's copy of this file and the user's. Only one may follow a watcher. */
const shared = /** @type {{ zeromindWatchers?: Set<string> }} */ (globalThis);
shared.zeromindWatchers ??= new Set();
const followed = shared.zeromindWatchers;

/** @param {{ client: Client }} opencode */
export async function ZeroMind({ client }) {
  /** @type {string[]} */
  const prefixes = [];
  /** @type {Map<string, Mode>} */
  const modes = new Map();

  /** @type {(session: string, watcher: string) => Promise<unknown>} */
  async function wake(id, watcher) {
    // Nobody reads a subagent's session once it has reported.
    const parent = (await client.session.get({ path: { id } })).data?.parentID;
    if (parent) return wake(parent, watcher);
    // The model takes this for the user's words, so nothing from the engine goes in it.
    const text = `ZeroMind watcher ${watcher} has ended. Call wait with that id for the outcome.`;
    // Without these, a session that only plans would wake up allowed to build.
    const { agent, model } = modes.get(id) ?? {};
    const parts = [{ type: "text", text }];
    const body = { agent, model, variant: model?.variant, parts };
    return client.session.promptAsync({ path: { id }, body });
  }

  return {
    /** @type {(config: { mcp?: Record<string, Server> }) => Promise<void>} */
    config: async ({ mcp = {} }) => {
      // The user may have renamed our entry, and its name begins the names of its tools.
      for (const [name, server] of Object.entries(mcp)) {
        if (!server.command?.some((word) => OUR_PROGRAM.test(word))) continue;
        prefixes.push(`${name.replace(/[^\w-]/g, "_")}_`);
        // With this, the server tells the agent that it may end its turn.
        server.environment = { ...server.environment, ZEROMIND_WAKE: "plugin" };
      }
    },

    /** @type {(input: { sessionID: string }, output: { message: Mode }) => Promise<void>} */
    "chat.message": async ({ sessionID }, { message: { agent, model } }) => {
      modes.set(sessionID, { agent, model });
    },

    /** @type {(call: { tool: string, sessionID: string }, result: ToolResult) => Promise<void>} */
    "tool.execute.after": async ({ tool, sessionID }, result) => {
      const isOurs = prefixes.some((prefix) => tool.startsWith(prefix));
      const watcher = isOurs && startedBy(tool, result);
      if (!watcher || followed.has(watcher.id)) return;
      followed.add(watcher.id);
      endsUnheard(watcher)
        .then((unheard) => unheard && wake(sessionID, watcher.id))
        // The file or the session is gone, which leaves nothing to tell or nobody to tell it to.
        .catch(() => {})
        .finally(() => followed.delete(watcher.id));
    },
  };
}

/** @type {(tool: string, result: ToolResult) => Watcher | undefined} */
function startedBy(tool, result) {
  try {
    const json = JSON.parse(result.content?.[0].text ?? "");
    const record = tool.endsWith("_watch") ? json : json._meta;
    const { watcher_id: id, fire_path: path } = record;
    const isWatcher = typeof id === "string" && /^wat_[A-Za-z0-9]+$/.test(id);
    return isWatcher ? { id, path } : undefined;
  } catch {
    // Most results start no watcher, and some are not JSON.
    return undefined;
  }
}

/** @type {(watcher: Watcher) => Promise<boolean>} */
async function endsUnheard({ id, path }) {
  const read = async () => JSON.parse(await readFile(path, "utf8"));
  // These timers must not keep `opencode run` from exiting.
  const pause = (/** @type {number} */ ms) => sleep(ms, null, { ref: false });
  while ((await read()).state === "watching") await pause(POLL_MS);
  await pause(GRACE_MS);
  const { watcher_id, state, delivered } = await read();
  return watcher_id === id && ENDINGS.includes(state) && delivered !== true;
}
