// Writes Delta tables action by action. The interop suite reads ones that another program wrote.
import { statSync } from "node:fs";
import { join } from "node:path";
import { duckdb, quote, scratch } from "../../support/duckdb.ts";
import { tableRecord } from "../../support/glue-records.ts";
import { writeFiles } from "../sources/glue/catalog.ts";

export const padded = (version, width = 20) => String(version).padStart(width, "0");

export const protocol = (readerFeatures = undefined) => ({
  protocol: { minReaderVersion: readerFeatures ? 3 : 1, minWriterVersion: 2, readerFeatures },
});

/** `columns` maps names to types, or is a list of whole fields. */
export function metaData(columns, partitionColumns = [], configuration = {}) {
  const fields = Array.isArray(columns)
    ? columns
    : Object.entries(columns).map(([name, type]) => ({ name, type, nullable: true, metadata: {} }));
  const schemaString = JSON.stringify({ type: "struct", fields });
  const format = { provider: "parquet", options: {} };
  return { metaData: { id: "1", format, schemaString, partitionColumns, configuration } };
}

export const remove = (path) => ({ remove: { path, dataChange: true } });

export const deltaRecord = (name, location) =>
  tableRecord({ name, location, columns: { stale: "int" }, parameters: { table_type: "delta" } });

const CHECKPOINT_SHAPE = JSON.stringify({
  add: {
    path: "VARCHAR",
    partitionValues: "MAP(VARCHAR, VARCHAR)",
    size: "BIGINT",
    stats: "VARCHAR",
    deletionVector: {
      storageType: "VARCHAR",
      pathOrInlineDv: "VARCHAR",
      offset: "INTEGER",
      sizeInBytes: "INTEGER",
      cardinality: "BIGINT",
    },
  },
  remove: { path: "VARCHAR" },
  metaData: { schemaString: "VARCHAR", partitionColumns: ["VARCHAR"], configuration: "MAP(VARCHAR, VARCHAR)" },
  protocol: { minReaderVersion: "INTEGER", readerFeatures: ["VARCHAR"] },
  sidecar: { path: "VARCHAR", sizeInBytes: "BIGINT" },
});

export async function deltaTable(root = join(scratch(), "t")) {
  const db = await duckdb();
  const log = join(root, "_delta_log");
  const lines = (name, actions) =>
    writeFiles(log, { [name]: actions.map((action) => `${JSON.stringify(action)}\n`).join("") });
  return {
    root,
    log,
    lines,
    commit: (version, ...actions) => lines(`${padded(version)}.json`, actions),
    /** Writes a data file and gives the action that adds it. */
    async add(name, query, partitionValues = {}, fields = {}) {
      await db.writeParquet(join(root, name), query);
      const { size } = statSync(join(root, name));
      return {
        add: { path: encodeURI(name), partitionValues, size, modificationTime: 1, dataChange: true, ...fields },
      };
    },
    /** Gives the size of the Parquet file that it writes. */
    async checkpoint(name, ...actions) {
      const rows = `unnest(${quote(JSON.stringify(actions))}::JSON[]) AS actions(action)`;
      await db.writeParquet(join(log, name), `SELECT unnest(from_json(action, '${CHECKPOINT_SHAPE}')) FROM ${rows}`);
      return statSync(join(log, name)).size;
    },
  };
}
