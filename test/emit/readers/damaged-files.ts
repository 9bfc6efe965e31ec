// Seeded text files with the damage that real ones have, in the form of cases.ts. Another reader supplies the rows.
import fc from "fast-check";

const FILES = 16;
const pick = fc.constantFrom;

/** Bytes as Latin-1 text: a lone `é`, a byte that UTF-8 never has, and a `€` without its end. */
const BAD_BYTES = ["\xe9", "\xff", "\xe2\x82"];

const FORMATS = {
  delimited: {
    serde: { "field.delim": "," },
    lines: ["1,two words,x", "2,,\\N", '3,"quoted",\xc3\xa9'],
    strays: ['"', ",", ",,,", "\\"],
  },
  csv: {
    lines: ["1,two words,x", '"2","a, b",""', '3,"say ""hi""",\xc3\xa9', '4,"{\\"k\\":1}","C:\\\\tmp"'],
    strays: ['"', '""', '"x"', ' "x,y"', ",", ",,,", ',"', "\\", " "],
  },
  openx: {
    serde: { "ignore.malformed.json": "true" },
    lines: ['{"a":"one two","b":["x",true],"c":{"k":"v"}}', '{"c":"\xc3\xa9 \\"q\\"","A":null,"other":[{"k":[]}]}'],
    strays: ['"', "'", "\\", "\\x22", "\\ud83d", "\t", "}", "]", ":", "#"],
  },
};

function damagedLine({ lines, strays }) {
  const place = fc.nat(60);
  const insert = (text) =>
    place.map((at) => (line) => line.slice(0, at % line.length) + text + line.slice(at % line.length));
  const damage = fc.oneof(
    { weight: 22, arbitrary: fc.constant((line) => line) },
    { weight: 9, arbitrary: pick(...strays).chain(insert) },
    { weight: 1, arbitrary: pick(...BAD_BYTES).chain(insert) },
    { weight: 2, arbitrary: place.map((at) => (line) => line.slice(0, at % line.length)) },
    { weight: 2, arbitrary: fc.constant(() => "") },
  );
  return fc.tuple(pick(...lines), damage).map(([line, change]) => change(line));
}

/** One table for each SerDe. */
export function damagedFiles(seed, count = FILES) {
  return Object.entries(FORMATS).map(([kind, format]) => {
    const file = fc
      .tuple(fc.array(damagedLine(format), { minLength: 4, maxLength: 4 }), pick("\n", "\r\n"))
      .map(([lines, end]) => Buffer.from([format.lines[0], ...lines, ""].join(end), "latin1"));
    const files = fc.sample(file, { seed, numRuns: count, unbiased: true });
    return {
      title: `${kind}, seed ${seed}`,
      name: `damaged_${kind}_${seed}`,
      kind,
      columns: { a: "string", b: "string", c: "string" },
      serde: format.serde,
      files: Object.fromEntries(files.map((bytes, index) => [`file-${index}.txt`, bytes])),
    };
  });
}

/** Whether the docs allow this error, for a file of which Trino gives these rows. */
export function isExcused(message, rows, isStreamed) {
  if (/quote that is not closed/.test(message)) return rows.some((row) => row.at(-1) === null);
  return isStreamed && /not utf-8 encoded/.test(message);
}
