// Runs the suites that are named, or all of them.

import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { parseArgs } from "node:util";

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { peer: { type: "string" } },
});
const known = readdirSync(new URL("suites", import.meta.url)).map((file) =>
  file.replace(".js", ""),
);
const unknown = positionals.filter((name) => !known.includes(name));
if (unknown.length > 0) {
  console.error(`No suite is named ${unknown.join(", ")}. Choose from ${known.join(", ")}.`);
  process.exit(2);
}

if (positionals.length === 1) {
  await run(positionals[0]);
} else {
  // A process that has grown large is slow to spawn others, so each suite gets a new one.
  const peer = values.peer ? ["--peer", values.peer] : [];
  for (const name of positionals.length > 0 ? positionals : known) {
    execFileSync(process.execPath, [process.argv[1], name, ...peer], { stdio: "inherit" });
  }
}

async function run(name) {
  console.log(`\n${name} (${cpus().length} × ${cpus()[0].model}, Node ${process.version})`);
  const endings = [];
  try {
    const suite = await import(`./suites/${name}.js`);
    await suite.default({ after: (ending) => endings.push(ending) }, values);
  } finally {
    for (const ending of endings.reverse()) await ending();
  }
}
