// Writes the plugin bundles. With --check it writes nothing, and fails if any file is out of date.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { FILES, ROOT } from "./files.js";

const { values } = parseArgs({ options: { check: { type: "boolean" } } });

for (const [path, text] of Object.entries(FILES)) {
  const file = new URL(path, ROOT);
  if (existsSync(file) && readFileSync(file, "utf8") === text) continue;
  if (values.check) {
    console.error(`${path} is out of date. Run: node templates/plugins/generate.js`);
    process.exitCode = 1;
  } else {
    mkdirSync(new URL(".", file), { recursive: true });
    writeFileSync(file, text);
    console.log(`Wrote ${path}`);
  }
}
