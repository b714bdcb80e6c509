// The files on which each command line starts. The seed varies their content.

const WORDS = "alpha beta Gamma delta foo bar Foo foo_bar TODO a.b x=1 42 007 -3 café 日本語".split(
  " ",
);
const LONG = `deep/${"long-folder-".repeat(6)}/${"long-name-".repeat(7)}`;

/** Left out unless a command line names them, since they take time to copy. */
export const LARGE = ["big.txt", "big.bin"];

/** Packs the archives with the real programs, and gives the files known times. */
export const FINISH = `
  find . -exec touch -d '2024-03-04 05:06:08' {} + && touch -d '2025-01-02 03:04:06' b.txt src/main.luau
  for format in gnu pax ustar; do tar --format=$format --sort=name -cf $format.tar src deep odd; done
  tar --sort=name -czf dot.tgz -C src . && zip -qr real.zip src deep a.txt data.bin && gzip -c a.txt > c.txt.gz
  touch -d '2024-03-04 05:06:08' *.tar *.tgz *.zip *.gz`;

export function fixtures(random) {
  const lines = (count, line) => Array.from({ length: count }, (_, at) => `${line(at)}\n`).join("");
  const words = (count) => Array.from({ length: count }, () => random.pick(WORDS));
  const sentence = () => random.pick(["", "", "", "  ", "\t"]) + words(random.below(6)).join(" ");
  const prose = (count) => lines(count, sentence);
  const number = () => random.pick(["", "", "-"]) + random.below(120) + random.pick(["", "", ".5"]);
  const numbered = lines(30, (at) => `${at} ${sentence()}`);
  const code = `-- TODO: foo\nlocal M = {}\n\nfunction M.foo(a, b)\n\treturn a + b * 42\nend\n\nreturn M\n`;
  return {
    "a.txt": numbered,
    "b.txt": `${numbered.replace(/^(3|11|12) /gm, "$1  new ").replace(/^2[07] .*\n/gm, "")}end`,
    "words.txt": prose(40),
    "repeats.txt": lines(40, () => random.pick(["foo", "foo", "Foo", "bar", "bar baz", "", "é"])),
    "numbers.txt": lines(25, number),
    "table.csv": `name,count,tag\n${lines(15, () => [...words(1), number(), ...words(random.below(2))])}`,
    "table.tsv": lines(12, () => words(3).join("\t")),
    "crlf.txt": prose(12).replaceAll("\n", "\r\n"),
    "bom.txt": `\ufeff${prose(8)}`,
    "latin1.txt": Buffer.from(`foo caf\xe9 bar\nplain foo\n\xfcber 42\n\xa0\xff\nbeta\n`, "latin1"),
    "private.txt": "foo \uef80\uefff \ue000 \uf8ff \ufffd \u{f0001}\nbar\n",
    "unended.txt": `${prose(5)}foo end`,
    "empty.txt": "",
    "data.bin": Buffer.concat([Buffer.from("\0foo\n\uef80"), random.bytes(3000)]),
    "big.txt": prose(500).repeat(300),
    "big.bin": random.bytes(2 << 20),
    "with space.txt": prose(4),
    "-dash.txt": prose(4),
    ".hidden": "foo\n",
    "odd/it's.txt": prose(3),
    'odd/say "hi".txt': prose(3),
    "odd/ünï 日本.txt": prose(3),
    "odd/[a]*$x.txt": prose(3),
    [`${LONG}1.txt`]: prose(3),
    [`${LONG}2.txt`]: prose(3),
    "src/main.luau": code,
    "src/lib/util.luau": code.replaceAll("foo", "bar"),
    "src/lib/notes.md": prose(6),
    "src/lib-old/util.luau": "",
    "src/asset.json": '{\n  "name": "foo",\n  "version": "1.2.3"\n}\n',
    "src/vacant/": "",
    "build.sh": '#!/bin/bash\nset -e\nfor word in "$@"; do echo "<$word>"; done\nexit $#\n',
  };
}
