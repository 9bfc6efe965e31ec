import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const matchesIn = (path, pattern) =>
  [...readFileSync(new URL(path, import.meta.url), "utf8").matchAll(pattern)].map(([, code]) => code).sort();

test("docs/errors.md lists every error code once", () => {
  const codes = matchesIn("../../src/model/error-codes.ts", /\| "(.+?)"/g);
  expect(codes).toContain("access-denied");
  expect(matchesIn("../../docs/errors.md", /^\| `(.+?)` \|/gm)).toEqual(codes);
});
