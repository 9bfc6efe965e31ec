import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildCatalog } from "../../../src/build/build-catalog.ts";
import { icebergTable } from "../../discover/metadata/iceberg-table.ts";
import { scratch } from "../../support/duckdb.ts";
import { field, icebergRecord, part } from "../../support/iceberg-writer.ts";
import { inFile } from "../lakes.ts";

function mirrored(table) {
  const folder = scratch();
  const [out, json] = [join(folder, "catalog.duckdb"), join(folder, "glue.json")];
  const build = (manifests) => {
    writeFileSync(
      json,
      JSON.stringify({ ...icebergRecord("t", table.commit(manifests), table.root), DatabaseName: "db" }),
    );
    return buildCatalog({ out, glueJson: [json], cache: false, mirror: ["db"] });
  };
  return { out, build };
}

test("an Iceberg table keeps its column order, and a new delete fetches only the file that it concerns", async () => {
  const fields = [field(1, "region", "string"), field(2, "id", "int")];
  const specs = [[part(1, "identity", "region", "string"), part(2, "bucket[1]", "id_bucket")]];
  const table = await icebergTable({ schemas: [fields], specs });
  const { out, build } = mirrored(table);
  const write = (region) =>
    table.data(`SELECT '${region}' AS region, range::INT AS id FROM range(2)`, { partition: [region, 0] });
  const [eu, us] = [await write("eu"), await write("us")];
  const data = table.manifest([eu, us]);
  expect((await build([data])).mirror).toMatchObject({ fetchedFiles: 2 });
  const deletes = await table.positionDeletes([[eu, [0]]]);
  expect((await build([data, table.manifest([deletes], { sequence: 2 })])).mirror).toMatchObject({ fetchedFiles: 1 });
  const rows = await inFile(out, "FROM db.t ORDER BY ALL");
  expect(rows.map(Object.values)).toEqual([
    ["eu", 1],
    ["us", 0],
    ["us", 1],
  ]);
  expect(await inFile(out, "SELECT region FROM db.t(id := 0)")).toEqual([{ region: "us" }]);
});

test("a table that grows too large for every footer to be read keeps its copies", async () => {
  const table = await icebergTable({ schemas: [[field(1, "id", "int")]] });
  const { out, build } = mirrored(table);
  const file = await table.data("SELECT 2 AS id", { bounds: { 1: [2, 2] } });
  const first = table.manifest(table.copies(file, 500));
  expect((await build([first])).mirror).toMatchObject({ fetchedFiles: 500 });
  expect((await build([first, table.manifest([file])])).mirror).toMatchObject({ fetchedFiles: 1 });
  const query =
    "SELECT sum(id)::INT AS total, (SELECT details LIKE '%sampled%' FROM _catalog.tables) AS sampled FROM db.t";
  expect(await inFile(out, query)).toEqual([{ total: 1002, sampled: true }]);
});
