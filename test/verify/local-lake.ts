import { join } from "node:path";
import { buildCatalog } from "../../src/build/build-catalog.ts";
import { writeFiles } from "../discover/sources/glue/catalog.ts";
import { scratch } from "../support/duckdb.ts";
import { partitionRecord, tableRecord } from "../support/glue-records.ts";

/** A folder of tables, their saved Glue records in the database `db`, and the catalog of them. */
export function localLake() {
  const folder = scratch();
  const pathOf = (file) => join(folder, file);
  const saved = new Map();
  const catalog = pathOf("catalog.duckdb");

  /** Adds or replaces a record. */
  function save(table, partitions = []) {
    saved.set(table.Name, { table, partitions });
    const all = [...saved.values()];
    const Partitions = all.flatMap(({ table, partitions }) =>
      partitions.map((values) => ({ ...partitionRecord(table, values), DatabaseName: "db", TableName: table.Name })),
    );
    writeFiles(folder, { "glue.json": { DatabaseName: "db", TableList: all.map(({ table }) => table), Partitions } });
  }

  return {
    catalog,
    pathOf,
    save,
    write: (file, contents) => void writeFiles(folder, { [file]: contents }),
    /** Takes the options of `tableRecord`. Each of `partitions` is a list of values. */
    declare: (name, { partitions, ...record } = {}) =>
      save(tableRecord({ name, location: `${pathOf(name)}/`, ...record }), partitions),
    build: (options) =>
      buildCatalog({ out: catalog, glueJson: [pathOf("glue.json")], cache: false, settle: 0, ...options }),
  };
}
