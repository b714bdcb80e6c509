// Expands grammar.txt into command lines.

import { readFileSync } from "node:fs";

function readRules() {
  const text = readFileSync(new URL("grammar.txt", import.meta.url), "utf8");
  const sections = text
    .replace(/^#.*\n/gm, "")
    .split(/^== /m)
    .slice(1);
  return new Map(
    sections.map((section) => {
      const [name, ...choices] = section.trim().split(/\n+(?! {2}|\n)/);
      return [name, choices.map((choice) => choice.replaceAll("\n  ", "\n"))];
    }),
  );
}

const RULES = readRules();

/** With this many lines, every choice of the rule `line` is taken once. */
export const FULL_ROUND = RULES.get("line").length + RULES.get("filter").length;

/**
 * Endless command lines. Each rule deals its choices like a deck of cards, and shuffles only when
 * it has run out, so that one round covers the whole grammar.
 */
export function* commandLines(random) {
  const decks = new Map();
  const deal = (rule) => {
    if (!decks.get(rule)?.length) decks.set(rule, [...RULES.get(rule)]);
    const deck = decks.get(rule);
    return expand(deck.splice(random.below(deck.length), 1)[0]);
  };
  const expand = (text) => text.replace(/@([a-z]+)@/g, (_, rule) => deal(rule));
  for (let index = 0; ; index++) {
    yield deal(index % FULL_ROUND < RULES.get("line").length ? "line" : "pipeline");
  }
}
