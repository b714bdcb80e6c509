// What every package and plugin says about ZeroMind. Cargo's manifests are the source.

import { readFileSync } from "node:fs";

/** @param {string} key */
function fromCargo(key, manifest = "Cargo.toml") {
  const text = readFileSync(new URL(`../../${manifest}`, import.meta.url), "utf8");
  const value = text.match(new RegExp(`^${key} = "(.+)"`, "m"))?.[1];
  if (!value) throw new Error(`${manifest} has no ${key}`);
  return value;
}

export const version = fromCargo("version");
export const description = fromCargo("description", "cli/Cargo.toml");
export const homepage = fromCargo("homepage");
export const repository = fromCargo("repository");
export const license = fromCargo("license");
