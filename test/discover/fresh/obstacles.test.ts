import { expect, test } from "vitest";
import { withFreshWindow } from "../../../src/discover/fresh/window.ts";

test.each([
  ["Iceberg's metadata", { layout: { kind: "iceberg" } }, {}],
  ["the Delta log", { layout: { kind: "delta", live: false } }, {}],
  ["manifests", { manifests: true }, {}],
  ["declare it", {}, { listed: [] }],
  ["span lines", { format: { kind: "csv", spark: { multiLine: true } } }, {}],
  ["must open one of its files", { format: { kind: "avro" } }, {}],
])("a table stays a snapshot, with one note: %s", async (reason, fields, source) => {
  const definition = {
    database: "db",
    name: "t",
    layout: { kind: "registered" },
    format: { kind: "parquet" },
    ...fields,
  };
  const earlier = { fresh: { folders: [] }, notes: [{ code: "not-fresh", message: "From the last build." }] };
  const table = await withFreshWindow({ definition, timed: true, ...earlier }, source, { fresh: 1000 }, 0);
  expect(table.fresh).toBeUndefined();
  expect(table.notes).toEqual([{ code: "not-fresh", message: expect.stringContaining(reason) }]);
});
