// Random choices that a seed repeats.

import { createHash } from "node:crypto";

export class Random {
  #seed;
  #draws = 0;

  constructor(seed) {
    this.#seed = seed;
  }

  bytes(length) {
    const hash = createHash("shake128", { outputLength: length });
    return hash.update(`${this.#seed} ${this.#draws++}`).digest();
  }

  /** A whole number from 0 to `limit - 1`. */
  below(limit) {
    return this.bytes(4).readUInt32LE() % limit;
  }

  pick(items) {
    return items[this.below(items.length)];
  }
}
