// DuckDB casts all Avro files of a scan to the fields of the first: it drops those that were added later, and rounds
// those that were widened. So each file's schema is read from its header, and only files of one schema share a scan.
import { hash } from "node:crypto";
import type { Memo } from "../../cache/cache.ts";
import { memoised, type ObjectVersion } from "../../cache/memoised.ts";
import type { AvroDifference } from "../../model/avro-format.ts";
import { type Column, type ColumnType, isInteger, isText } from "../../model/columns.ts";
import type { Reading } from "../../model/definition.ts";
import { CatalogError } from "../../model/errors.ts";
import { groupBy } from "../../model/group-by.ts";
import { describeType } from "../../model/hive-types.ts";
import { foldName } from "../../model/names.ts";
import { isScalar, partsOf } from "../../model/parquet-types.ts";
import type { DataFile, TableSnapshot } from "../../model/snapshot.ts";
import type { Store } from "../../storage/store.ts";
import type { DiscoveryContext } from "../sources/source.ts";
import { optionalReads } from "./optional-reads.ts";
import { avroColumns } from "./schemas/avro.ts";
import { fieldsOf, parseObject } from "./schemas/json.ts";

const MAGIC = "Obj\x01";
/** How much of a file is read, in turn, until its header is whole. */
const HEADER_BYTES = [16 * 1024, 4 * 1024 * 1024];
/** The keys of a schema that bear on values. Comments and a writer's own properties do not. */
const KEYS = "type name aliases default fields items values symbols size logicalType precision scale".split(" ");

/** Gives Avro partitions a reading for each schema among their files. A header that cannot be read fails nothing. */
export async function learnAvroSchemas(
  table: TableSnapshot,
  { store, signal }: Pick<DiscoveryContext, "store" | "signal">,
  openMemo: () => Promise<Memo>,
): Promise<TableSnapshot> {
  const { definition } = table;
  const open = new Set(table.partitions.filter(({ reading }) => (reading ?? definition).format.kind === "avro"));
  if (open.size === 0) return table;

  const memo = await openMemo();
  const schemaOf = new Map<DataFile, string>();
  const distinct = new Map<string, string>();
  const located = [...open].flatMap(({ prefix, files }) => files.map((file) => ({ file, path: prefix + file.name })));
  const reads = optionalReads(signal);
  await reads.each(located, async ({ file, path }) => {
    const object = { path, size: file.size, modified: file.modified };
    const schema = await memoised(memo, "avro-schema", object, () => readSchema(object, store));
    if (schema === null) return;
    // Files share one copy of each schema's text.
    if (!distinct.has(schema)) distinct.set(schema, schema);
    schemaOf.set(file, distinct.get(schema) as string);
  });

  const readingOf = readingsAmong([...distinct.keys()].sort(), definition.columns);
  const partitions = table.partitions.flatMap((partition) => {
    if (!open.has(partition) || partition.files.length === 0) return [partition];
    return [...groupBy(partition.files, (file) => schemaOf.get(file))].map(([schema, files]) => {
      const reading = schema && readingOf(schema, partition.reading?.columns);
      return { ...partition, files, ...(reading && { reading }) };
    });
  });
  const consequence = "Without their headers, Avro files must all have one schema.";
  const notes = reads.noted(table.notes, "headers-unread", consequence);
  return { ...table, partitions, notes };
}

/** Null where the file is not Avro of records, which DuckDB reports itself. */
async function readSchema({ path, size }: ObjectVersion, store: Store): Promise<string | null> {
  const { default: avro } = await import("avsc");
  const metadata = avro.Type.forSchema({ type: "map", values: "string" });
  for (const length of HEADER_BYTES) {
    const bytes = Buffer.from(await store.read(path, { start: 0, end: Math.min(size, length) }));
    try {
      if (bytes.toString("latin1", 0, MAGIC.length) !== MAGIC) return null;
      const { value } = metadata.decode(bytes, MAGIC.length);
      if (!value && length < size) continue;
      const schema = JSON.parse(value["avro.schema"]);
      const fields = fieldsOf(schema).map((field) => ({
        ...JSON.parse(JSON.stringify(field, KEYS)),
        default: field.default,
      }));
      return JSON.stringify({ type: "record", name: schema.name, fields });
    } catch {
      return null;
    }
  }
  throw new CatalogError("invalid-metadata", `${path} has a header of over 4 MiB; write it with a smaller schema.`);
}

/** No reading is needed where all files have one schema, and that fits the table. */
function readingsAmong(schemas: readonly string[], tableColumns: readonly Column[]) {
  const everyField = schemas.flatMap((schema) => fieldsOf(parseObject(schema, "the Avro schema")));
  const declarations = groupBy(everyField, (field) => foldName(field.name));
  const readings = new Map<string, Map<Reading["columns"], Reading | undefined>>();

  function differenceOf({ name: column, type }: Column, written: ReadonlyMap<string, ColumnType | undefined>) {
    // A field's former names and its default stand in the files that have it.
    const declared = declarations.get(foldName(column)) ?? [];
    const names = [column, ...declared.flatMap(({ aliases }) => aliases ?? []).map(String)];
    const field = names.find((name) => written.has(foldName(name)));
    if (field === undefined) {
      const given = declared.find((one) => one.default !== undefined)?.default ?? null;
      const value = given === null || typeof given === "string" ? given : JSON.stringify(given);
      return declared.length > 0 ? ({ column, kind: "absent", default: value } as const) : undefined;
    }
    const stored = written.get(foldName(field));
    if (stored && isLossy(type, stored)) return { column, kind: "misfit", fileType: describeType(stored) } as const;
    return field === column ? undefined : ({ column, kind: "renamed", field } as const);
  }

  function readingOf(schema: string, columns: Reading["columns"]): Reading | undefined {
    const written = new Map(avroColumns(schema).map(({ name, type }) => [foldName(name), typeIfReadable(type)]));
    const differences = (columns ?? tableColumns).flatMap(
      (column): AvroDifference | [] => (!column.hidden && differenceOf(column, written)) || [],
    );
    if (schemas.length === 1 && differences.length === 0) return undefined;
    const digest = hash("sha256", schema, "base64url").slice(0, 16);
    return { format: { kind: "avro", schema: digest, differences }, ...(columns && { columns }) };
  }

  return (schema: string, columns: Reading["columns"]) => {
    const known = readings.get(schema) ?? new Map<Reading["columns"], Reading | undefined>();
    readings.set(schema, known);
    if (!known.has(columns)) known.set(columns, readingOf(schema, columns));
    return known.get(columns);
  };
}

function typeIfReadable(type: () => ColumnType): ColumnType | undefined {
  try {
    return type();
  } catch (error) {
    if (error instanceof CatalogError) return undefined;
    throw error;
  }
}

/** Whether DuckDB's cast could change a value without an error. Avro's own rules refuse these pairs too. */
function isLossy(column: ColumnType, stored: ColumnType): boolean {
  if (!isScalar(column) || !isScalar(stored)) {
    return partsOf(column, stored)?.some(([part, type]) => isLossy(part, type)) ?? !isText(column);
  }
  if (column.kind === stored.kind) return false;
  if (isText(column)) return stored.kind === "binary" || stored.kind === "timestamp";
  if (isInteger(stored)) return column.kind === "boolean";
  return (
    !(column.kind === "double" && stored.kind === "float") && !(column.kind === "timestamp" && stored.kind === "date")
  );
}
