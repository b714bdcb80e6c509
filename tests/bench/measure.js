// Takes turns between the sides, and prints medians and ratios.

import { execFileSync } from "node:child_process";

/**
 * How a program's file came into Linux's cache changes its figures. Once something has read the whole
 * file, it starts a quarter sooner and counts up to 5 MiB more memory. So every side starts uncached.
 */
export function dropFromCache(program) {
  const script = 'file=$(command -v "$0") && sync "$file" && dd if="$file" iflag=nocache count=0';
  execFileSync("sh", ["-c", script, program], { stdio: "ignore" });
}

export async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

function median(samples) {
  return samples.toSorted((a, b) => a - b)[samples.length >> 1];
}

/** Each side gives one sample a round. Ratios are to the first side. */
export async function compare(title, sides, { rounds = 9, unit = "ms" } = {}) {
  const samples = Object.keys(sides).map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, sample] of Object.values(sides).entries())
      samples[index].push(await sample());
  }
  const medians = samples.map(median);
  const cells = Object.keys(sides).map((name, index) => {
    const ratio = index > 0 ? ` (${figure(medians[index] / medians[0])}×)` : "";
    return `${name} ${figure(medians[index])} ${unit}${ratio}`;
  });
  console.log(`  ${title.padEnd(48)} ${cells.join("; ")}`);
}

function figure(number) {
  return Number(number.toPrecision(3)).toLocaleString("en");
}

/** The median time of `count` calls, one after another. */
export async function roundTrip(count, call) {
  const samples = [];
  for (let n = 0; n < count; n++) samples.push(await time(call));
  return median(samples);
}

export function mapSides(sides, change) {
  return Object.fromEntries(Object.entries(sides).map(([name, side]) => [name, change(side)]));
}
