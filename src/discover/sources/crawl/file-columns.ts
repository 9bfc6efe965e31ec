import type { ObjectVersion } from "../../../cache/memoised.ts";
import type { Column } from "../../../model/columns.ts";
import type { Reading } from "../../../model/definition.ts";
import { CatalogError } from "../../../model/errors.ts";
import type { FileFormat } from "../../../model/formats.ts";
import { groupBy } from "../../../model/group-by.ts";
import { foldName } from "../../../model/names.ts";
import type { KeyValue, Note, Partition } from "../../../model/snapshot.ts";
import { unionColumns } from "../../metadata/parquet/widen.ts";
import { TextFault } from "../../metadata/samples/head.ts";
import type { Content, Probed } from "./probe.ts";
import { textTable } from "./text-table.ts";

/** What the files of one table hold between them. */
export interface FileColumns {
  readonly columns: readonly Column[];
  readonly format: FileFormat;
  /** For the files that `format` does not describe. Equal readings are one object. */
  readonly readings: ReadonlyMap<Content, Reading>;
  readonly notes: readonly Note[];
}

/** Throws if any file cannot be read, so that a table never lacks one quietly. */
export function fileColumns(files: readonly Probed<ObjectVersion>[]): FileColumns {
  const kinds = new Map<string, string>();
  for (const { path, content } of files) {
    if (content.kind === "broken") throw content.error;
    if (content.kind === "unknown") throw new TextFault(`${path} ${content.reason}`);
    if (content.kind !== "blank") kinds.set(content.kind, kinds.get(content.kind) ?? `${path} is ${content.kind}`);
  }
  if (kinds.size > 1) {
    const found = [...kinds.values()].join(", but ");
    throw new CatalogError("mixed-formats", `${found}; keep one format under the table's prefix.`);
  }
  const texts = files.flatMap(({ path, content }) =>
    content.kind === "csv" || content.kind === "json" ? [{ path, content }] : [],
  );
  if (texts.length > 0) return textTable(texts);
  const footers = files.flatMap(({ path, content }) => (content.kind === "parquet" ? [{ path, ...content }] : []));
  const notes = [...new Set(footers.flatMap(({ rounded }) => rounded))].map((name) => ({
    code: "nanoseconds-lost",
    message: `${name} is stored in nanoseconds, and DuckDB keeps microseconds of a UTC timestamp or a time of day.`,
  }));
  return { columns: unionColumns(footers), format: { kind: "parquet" }, readings: new Map(), notes };
}

/** Hides the columns that repeat a key: the partition's value wins, as in a Glue table. */
export function besideKeys(columns: readonly Column[], keys: readonly Column[]): Column[] {
  const names = new Set(keys.map(({ name }) => foldName(name)));
  return columns.map((column) => (names.has(foldName(column.name)) ? { ...column, hidden: true } : column));
}

/** The files under one prefix, as one partition for each way in which they are read. */
export function partitionsByReading(
  values: readonly KeyValue[],
  prefix: string,
  files: readonly Probed<ObjectVersion>[],
  { readings }: FileColumns,
): Omit<Partition, "time">[] {
  return [...groupBy(files, ({ content }) => readings.get(content))].map(([reading, same]) => ({
    values,
    prefix,
    files: same.map(({ path, size, modified, etag }) => ({ name: path.slice(prefix.length), size, modified, etag })),
    ...(reading && { reading }),
  }));
}
