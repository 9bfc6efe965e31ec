// JSON texts that are cut off or have a character changed, and the calls that read them.
import { quoted } from "./sample.ts";

const WHOLE = [
  String.raw`{"x":{"a":1,"b":[{"a":"]"}]},"a":{"b":[1.50,"q\"{",{"a":-0}],"0":true},"b":"\u00e9\ud83d"}`,
  String.raw`[ 1, "a,", [2, {"a": null}], {"\u0061": {"b": 2e1}, "a": 3}, true ]`,
  '{"c": "NaN", "b": [0, 1], "é": "😀", "a": "[x", "a": 2, "d": -Infinity, "0": "1.2.3"}',
];
const INTRUDERS = ['"', "}", "NaN,", "[", " ", "\\", "x"];

/** Each text cut at every place, and with something put in at every place. */
const DAMAGED = WHOLE.flatMap((text) =>
  [...text].flatMap((_, at, signs) => {
    const [start, rest] = [signs.slice(0, at + 1).join(""), signs.slice(at + 1).join("")];
    return [start, start + INTRUDERS[at % INTRUDERS.length] + rest];
  }),
);

const PATHS = ["$", "$.a", "$.b", "$.a.b", "$.a.b[0]", "$.a.b[2].a", "$.a[0]", "$[3].a.b", "$[2][1]", "$.é", "$.0"];

const LISTS = [
  PATHS.map((path) => `json_extract_scalar(doc, '${path}')`),
  // DuckDB's JSON cannot hold half of an emoji, so we give `?` for it here too.
  PATHS.map((path) => String.raw`replace(json_format(json_extract(doc, '${path}')), '\uD83D', '?')`),
  PATHS.map((path) => `json_size(doc, '${path}')`),
  PATHS.map((path) => `json_extract_scalar(try(json_parse(doc)), '${path}')`),
  ["json_array_length(doc)", ...["1", "2", "'a,'", "true"].map((wanted) => `json_array_contains(doc, ${wanted})`)],
];

const ROWS = `UNNEST(split(${quoted(DAMAGED.join("|"))}, '|')) AS t(doc)`;

export const DAMAGED_QUERIES = [
  ...LISTS.map((list) => `SELECT doc, ${list.join(", ")} FROM ${ROWS}`),
  // An aggregating SELECT reads several paths in one parse.
  `SELECT doc, ${LISTS[0].map((call) => `max(${call})`).join(", ")} FROM ${ROWS} GROUP BY doc`,
];
