// Strings that become booleans and numbers in YAML 1.1 as soon as they lose their quotes.

const TRAPS = { NOTES_SYNC: "yes", NOTES_COLOR: "off", NOTES_AT: "12:30", NOTES_MODE: "0600" };

/** The `command`, `args` and `env`, in YAML, of a `server` that starts only with these intact. */
export function withYamlTraps({ command, args }) {
  const traps = Object.entries(TRAPS);
  const checks = traps.map(([name, value]) => `test "$${name}" = ${value}`);
  return {
    command: "/bin/sh",
    args: JSON.stringify(["-c", [...checks, 'exec "$0" "$@"'].join(" && "), command, ...args]),
    env: `{ ${traps.map(([name, value]) => `${name}: '${value}'`).join(", ")} }`,
  };
}
