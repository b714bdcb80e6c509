// Runs the suites that are named, or all of them.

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

console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}`);
for (const name of positionals.length > 0 ? positionals : known) {
  console.log(`\n${name}`);
  const endings = [];
  try {
    const suite = await import(`./suites/${name}.js`);
    await suite.default({ after: (ending) => endings.push(ending) }, values);
  } finally {
    for (const ending of endings.reverse()) await ending();
  }
}
