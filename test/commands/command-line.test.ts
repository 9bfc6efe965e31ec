import fc from "fast-check";
import { expect, test } from "vitest";
import { parseCommandLine } from "../../src/commands/command-line.ts";
import { resolveSettings } from "../../src/config/settings.ts";
import { UsageError } from "../../src/model/errors.ts";

const command = {
  name: "query",
  describe: "Run",
  examples: [],
  argument: { name: "sql" },
  options: {
    include: { type: "list" },
    catalogId: { type: "string" },
    json: { type: "boolean" },
    cache: { type: "boolean", default: true },
    maxAge: { type: "duration", default: "5m" },
    concurrency: { type: "integer", minimum: 1 },
    format: { type: "string", choices: ["table", "csv"] },
    out: { type: "string", path: true },
  },
};

function parse(...words) {
  const { typed, positionals } = parseCommandLine(["query", ...words], [command]);
  const [argument] = positionals;
  return { argument, ...resolveSettings(command, { typed, environment: {}, commands: [command] }).flags };
}

test.each([
  [["q"], { argument: "q", cache: true, maxAge: 300_000, json: undefined, include: undefined }],
  [["--include", "a", "--include=b", "q"], { argument: "q", include: ["a", "b"] }],
  [["--json", "q", "--no-cache"], { argument: "q", json: true, cache: false }],
  [["--cache", "false", "q"], { argument: "q", cache: false }],
  [["--json", "--no-json", "q"], { json: false }],
  [["--json=true", "--cache=false", "q"], { json: true, cache: false }],
  [["--catalog-id", "012345678901", "007"], { argument: "007", catalogId: "012345678901" }],
  [["--catalog-id", "1", "--catalog-id", "2", "q"], { catalogId: "2" }],
  [["--catalog-id", "", "q"], { argument: "q", catalogId: "" }],
  [["--include=-tmp$", '--include="a"', "q"], { include: ["-tmp$", '"a"'] }],
  [["--max-age", "1h30m", "--concurrency", "1_000", "q"], { maxAge: 5_400_000, concurrency: 1000 }],
  [["--max-age", "0", "q"], { maxAge: 0 }],
  [["-- a comment\nSELECT 1", "--json"], { argument: "-- a comment\nSELECT 1", json: true }],
  [["--json", "--comment\nSELECT a = 1"], { argument: "--comment\nSELECT a = 1", json: true }],
  [["--include", "-- a b", "q"], { argument: "q", include: ["-- a b"] }],
  [["--", "--json"], { argument: "--json", json: undefined }],
  [["--out", "-", "-"], { argument: "-", out: "-" }],
])("%j", (words, expected) => {
  expect(parse(...words)).toMatchObject(expected);
});

test.each([
  [["--inclde", "a", "q"], "Unknown argument: inclde; did you mean --include?"],
  [["--catalogId", "1", "q"], "did you mean --catalog-id?"],
  [["--no-out", "q"], "--no-out: --out needs a value"],
  [["-x", "q"], "Unknown argument: x"],
  [["q", "--include"], "Not enough arguments following: include"],
  [["--out", "--json", "q"], "Not enough arguments following: out; write --flag=VALUE"],
  [["--out", "", "q"], '--out: "" is not a path'],
  [["--json=yes", "q"], "--json takes no value"],
  [["--no-json=true", "q"], "Unknown argument: no-json"],
  [["--no-cache=true", "q"], "--cache takes no value"],
  [["--no-cahce", "q"], "did you mean --no-cache?"],
  [["--jsno", "q"], "did you mean --json?"],
  [["--max-age", "60", "q"], '--max-age: "60" is not a duration'],
  [["--max-age", "1month", "q"], "is not a duration"],
  [["--concurrency", "0", "q"], "is not a whole number of 1 or more"],
  [["--concurrency", "-3", "q"], "is not a whole number"],
  [["--concurrency", "1.5", "q"], "is not a whole number"],
  [["--format", "cvs", "q"], 'did you mean "csv"?'],
  [["--format", "parquet", "q"], "use one of: table, csv."],
  [["--include", "a", "b", "q"], 'unexpected argument "q"'],
  [[], "query needs its SQL"],
])("%j is refused", (words, message) => {
  expect(() => parse(...words)).toThrow(UsageError);
  expect(() => parse(...words)).toThrow(message);
});

test("a command may take several positionals", () => {
  const positionalsOf = (count, ...words) =>
    parseCommandLine(["query", ...words], [{ ...command, argument: { name: "db.table", count } }]).positionals;
  expect(positionalsOf("one-or-more", "a.b", "--json", "1.10")).toEqual(["a.b", "1.10"]);
  expect(() => positionalsOf("one-or-more")).toThrow("query needs its DB.TABLE");
  expect(positionalsOf("any")).toEqual([]);
});

test("any value arrives as it was typed", () => {
  const value = fc.string({ unit: fc.constantFrom(..."-=\"' a0.\\\n,é") });
  fc.assert(
    fc.property(value, value, (one, other) => {
      expect(parse(`--include=${one}`, "--", other)).toMatchObject({ include: [one], argument: other });
      if (!one.startsWith("-")) expect(parse("--include", one, "q").include).toEqual([one]);
    }),
    { seed: 1, numRuns: 200 },
  );
});
