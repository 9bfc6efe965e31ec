import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildCatalog } from "../../../src/build/build-catalog.ts";
import { icebergTable } from "../../discover/metadata/iceberg-table.ts";
import { scratch } from "../../support/duckdb.ts";
import { field, icebergRecord, part } from "../../support/iceberg-writer.ts";
import { inFile } from "../lakes.ts";

test("an Iceberg table keeps its column order, and a new delete fetches only the file that it concerns", async () => {
  const fields = [field(1, "region", "string"), field(2, "id", "int")];
  const specs = [[part(1, "identity", "region", "string"), part(2, "bucket[1]", "id_bucket")]];
  const table = await icebergTable({ schemas: [fields], specs });
  const folder = scratch();
  const [out, json] = [join(folder, "catalog.duckdb"), join(folder, "glue.json")];
  const build = (manifests) => {
    writeFileSync(
      json,
      JSON.stringify({ ...icebergRecord("t", table.commit(manifests), table.root), DatabaseName: "db" }),
    );
    return buildCatalog({ out, glueJson: [json], cache: false, mirror: ["db"] });
  };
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
