// Small files and the model-labelled rows that they must give. The Trino interop test reads them too.
//
//   columns, serde, parameters   the table; `serde` holds its SerDe's parameters
//   data, or files               one file's contents, or several by name
//   rows, or error               lists of values in column order, or what the query must fail with
//   streamed                     the `error` that is met instead where the table is too large to be read whole
//   trino                        the row of docs/formats.md's table of differences that applies, or why Trino cannot tell
import { SERDES } from "../../../src/model/serde-classes.ts";
import { tableRecord } from "../../support/glue-records.ts";
import { CLOUDTRAIL_CASES, HIVE_JSON_CASES, OPENX_CASES } from "./cases-json.ts";
import { CSV_CASES, DELIMITED_CASES, REGEX_CASES } from "./cases-text.ts";

const BY_SERDE = {
  delimited: DELIMITED_CASES,
  csv: CSV_CASES,
  regex: REGEX_CASES,
  openx: OPENX_CASES,
  hive: HIVE_JSON_CASES,
  cloudtrail: CLOUDTRAIL_CASES,
};

export const CASES = Object.entries(BY_SERDE).flatMap(([kind, cases]) =>
  Object.entries(cases).map(([title, details], index) => ({
    title: `${kind}: ${title}`,
    name: `${kind}_${index}`,
    kind,
    ...details,
  })),
);

/** A lake with the case as its table `cases.NAME`. */
export function lakeOf({ name, kind, columns, keys, serde = {}, parameters = {}, data, files = { data } }) {
  const storage = { SerdeInfo: { SerializationLibrary: SERDES[kind], Parameters: serde } };
  const location = `s3://cases/${name}`;
  return {
    tables: [
      tableRecord({
        DatabaseName: "cases",
        name,
        location,
        format: kind === "parquet" ? kind : "text",
        columns,
        keys,
        parameters,
        storage,
      }),
    ],
    files: Object.fromEntries(Object.entries(files).map(([file, contents]) => [`cases/${name}/${file}`, contents])),
  };
}

/** The table as if its files were large, which makes DuckDB stream them. */
export function asStreamed(table) {
  const enlarged = (file) => ({ ...file, size: Math.max(file.size, 5e6) });
  const partitions = table.partitions.map((partition) => ({ ...partition, files: partition.files.map(enlarged) }));
  return { ...table, partitions };
}

export function expectedRows({ columns, rows }) {
  const names = Object.keys(columns);
  return rows.map((row) =>
    Object.fromEntries(row.flatMap((value, at) => (value === null ? [] : [[names[at], value]]))),
  );
}
