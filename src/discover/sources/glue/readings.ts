import { isDeepStrictEqual } from "node:util";
import type { StorageDescriptor, Table } from "@aws-sdk/client-glue";
import type { Column, ColumnType } from "../../../model/columns.ts";
import { integerRank, isText } from "../../../model/columns.ts";
import type { Reading, TableDefinition } from "../../../model/definition.ts";
import { CatalogError, UnsupportedError } from "../../../model/errors.ts";
import { describeType, parseHiveType } from "../../../model/hive-types.ts";
import { isSymlink, kindOf } from "./kinds.ts";
import { formatOf, goesByPosition } from "./serdes/format-of.ts";

/**
 * Gives a function that tells how a partition is read, where that differs from its table. Each distinct descriptor
 * is worked out once, and equal readings are one object.
 */
export function partitionReadings(
  record: Table,
  table: TableDefinition,
): (descriptor: StorageDescriptor) => Reading | undefined {
  // The descriptors of a Spark-only table are dummies.
  if (kindOf(record) === "spark") return () => undefined;
  const bySignature = new Map<string, Reading | undefined>();
  const shared = new Map<string, Reading>();

  function work(descriptor: StorageDescriptor): Reading | undefined {
    if (descriptor.InputFormat && isSymlink(descriptor.InputFormat) !== (table.manifests ?? false)) {
      throw new UnsupportedError(
        "mixed-manifests",
        "only one of it and its table uses symlink manifests; give both the same input format.",
      );
    }
    const columns = goesByPosition(descriptor) ? ownColumns(descriptor, table.columns) : undefined;
    const format = formatOf(
      { ...descriptor, InputFormat: descriptor.InputFormat || record.StorageDescriptor?.InputFormat },
      record.Parameters,
      columns ?? table.columns,
    );
    if (!columns && isDeepStrictEqual(format, table.format)) return undefined;
    const reading = columns ? { format, columns } : { format };
    const id = JSON.stringify(reading);
    if (!shared.has(id)) shared.set(id, reading);
    return shared.get(id);
  }

  return (descriptor) => {
    const { InputFormat, SerdeInfo, Columns } = descriptor;
    if (!SerdeInfo?.SerializationLibrary) return undefined;
    const signature = JSON.stringify([
      InputFormat,
      SerdeInfo.SerializationLibrary,
      // Spark repeats each partition's location here.
      { ...SerdeInfo.Parameters, path: undefined },
      goesByPosition(descriptor) && Columns?.map((column) => column.Type),
    ]);
    if (!bySignature.has(signature)) bySignature.set(signature, work(descriptor));
    return bySignature.get(signature);
  };
}

/**
 * The table's columns with the partition's types, if any differs in a way that changes a value. As in Trino, names
 * play no part, and columns past the end of the partition's list are read as the table declares them.
 */
function ownColumns({ Columns = [] }: StorageDescriptor, columns: readonly Column[]): Column[] | undefined {
  const own = columns.map((column, index) => {
    const declared = Columns[index]?.Type;
    if (declared === undefined || column.hidden) return column;
    const type = parseHiveType(declared);
    // Text is parsed straight into the table's type, and nested values go by position at every level.
    const nested = ["array", "map", "struct"].includes(type.kind) && type.kind === column.type.kind;
    if (nested || isDeepStrictEqual(type, column.type) || isText(type)) return column;
    if (converts(type, column.type)) return { ...column, type };
    throw new CatalogError(
      "partition-schema-mismatch",
      `its column ${index + 1} is ${describeType(type)}, which does not convert to the table's ` +
        `${column.name} ${describeType(column.type)}, so Athena refuses it too; make the two agree in Glue.`,
    );
  });
  return own.some((column, index) => column !== columns[index]) ? own : undefined;
}

const FRACTIONS = ["float", "double", "decimal"];

function converts(from: ColumnType, to: ColumnType): boolean {
  const [width, fraction] = [integerRank(from), FRACTIONS.includes(from.kind)];
  if (isText(to)) return width >= 0 || fraction || ["boolean", "date", "timestamp"].includes(from.kind);
  if (FRACTIONS.includes(to.kind)) return width >= 0 || fraction;
  return width >= 0 && integerRank(to) > width;
}
