import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { FUNCTION_REFERENCE, functionReference } from "../../scripts/function-reference.ts";
import { SECTIONS } from "../../src/dialect/functions/index.ts";
import { expressions, queries } from "./generate.ts";

test("docs/athena-functions.md is current; if not, `npm run docs`", () => {
  expect(readFileSync(FUNCTION_REFERENCE, "utf8")).toBe(functionReference());
});

/** These have no one answer to compare with Trino's. translator.test.ts runs them. */
const UNREPEATABLE = [
  "random",
  "rand",

  "current_date",
  "now",
  "current_timestamp",
  "localtimestamp",
];

test("the generator that is compared with Trino calls every function", () => {
  const generated = [...expressions(1, 30_000).map(({ text }) => text), ...queries(1, 1000)].join("\n");
  const called = new Set(generated.match(/\w+(?=\()/g).map((name) => name.toLowerCase()));
  const names = Object.values(SECTIONS).flatMap((rows) => rows.flatMap((row) => row.names));
  const missed = names.filter((name) => /^[a-z]/.test(name) && !called.has(name));
  expect(new Set(missed)).toEqual(new Set(UNREPEATABLE));
});
