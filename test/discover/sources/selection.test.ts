import fc from "fast-check";
import { expect, test } from "vitest";
import { selectionOf } from "../../../src/discover/sources/selection.ts";

const TABLES = ["sales.orders", "sales.orders_tmp", "sales_eu.orders", "web.sales"];

test.each([
  [{}, TABLES],
  [{ include: ["^sales$"] }, ["sales.orders", "sales.orders_tmp"]],
  [{ include: ["^web\\.", "eu"] }, ["sales_eu.orders", "web.sales"]],
  [{ include: ["orders"], exclude: ["_tmp$", "^sales_eu$"] }, ["sales.orders"]],
])("%j selects %j", (options, expected) => {
  const selection = selectionOf(options);
  expect(TABLES.filter((table) => selection.table(...table.split(".")))).toEqual(expected);
});

test("an anchored pattern spares the other databases a walk", () => {
  const { database } = selectionOf({ include: ["^sales\\.ord"] });
  expect(["sales", "sales_eu", "sal", "web"].filter(database)).toEqual(["sales"]);
});

test("no database is passed over that holds a selected table", () => {
  const name = fc.string({ unit: fc.constantFrom("a", "b", "."), minLength: 1, maxLength: 3 });
  const piece = fc.constantFrom("a", "b", "\\.", ".", "a?", "b*", "a+", "\\.?", "a{0,1}", "(a)", "|", "$", "[ab]");
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 4 }), name, name, (pieces, database, table) => {
      const selection = selectionOf({ include: [`^${pieces.join("")}`] });
      return selection.database(database) || !selection.table(database, table);
    }),
    { seed: 1, numRuns: 5000 },
  );
});

test("a glob is a usage error", () => {
  expect(() => selectionOf({ exclude: ["*_tmp"] })).toThrow(/--exclude takes a regular expression/);
});
