import fc from "fast-check";
import { expect, test } from "vitest";
import { parseArguments } from "../../src/commands/arguments.ts";
import { resolveSettings } from "../../src/config/settings.ts";
import { UsageError } from "../../src/model/errors.ts";

const command = {
  name: "query",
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
  const { typed, argument } = parseArguments(command, words);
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
  [["--", "--json"], { argument: "--json", json: undefined }],
  [["--out", "-", "-"], { argument: "-", out: "-" }],
])("%j", (words, expected) => {
  expect(parse(...words)).toMatchObject(expected);
});

test.each([
  [["--inclde", "a", "q"], "unknown option --inclde; did you mean --include?"],
  [["--catalogId", "1", "q"], "did you mean --catalog-id?"],
  [["--no-out", "q"], "unknown option --no-out"],
  [["-x", "q"], "unknown option -x"],
  [["q", "--include"], "--include needs a value"],
  [["--out", "--json", "q"], "--out needs a value"],
  [["--out", "", "q"], '--out: "" is not a path'],
  [["--json=yes", "q"], "--json takes no value"],
  [["--no-json=true", "q"], "--no-json takes no value"],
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
