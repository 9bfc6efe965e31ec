import { type Column, containsType } from "../../model/columns.ts";
import type { TableDefinition } from "../../model/definition.ts";
import { UnsupportedError } from "../../model/errors.ts";
import { traitsOf } from "../../model/format-traits.ts";
import { isLive } from "../../model/formats.ts";
import { formatHiveType } from "../../model/hive-types.ts";
import { serdeOf } from "../../model/serde-classes.ts";
import type { TableSnapshot } from "../../model/snapshot.ts";
import { DEFAULT_PARTITION } from "../../projection/hive-path.ts";
import { projectionOf } from "./projection.ts";

type Properties = Readonly<Record<string, string>>;

export interface GlueColumn {
  readonly Name: string;
  readonly Type: string;
  readonly Comment?: string;
}

interface StorageDescriptor {
  readonly Location: string;
  readonly Columns: readonly GlueColumn[];
  readonly InputFormat?: string;
  readonly OutputFormat?: string;
  readonly SerdeInfo?: { readonly SerializationLibrary: string; readonly Parameters: Properties };
}

/** A table as `aws glue get-table` and `get-partitions` print it, in one document that `--glue-json` reads. */
export interface GlueRecord {
  readonly Table: {
    readonly DatabaseName: string;
    readonly Name: string;
    readonly Description?: string;
    readonly TableType: "EXTERNAL_TABLE";
    readonly Parameters: Properties;
    readonly PartitionKeys: readonly GlueColumn[];
    readonly StorageDescriptor: StorageDescriptor;
  };
  readonly Partitions: readonly {
    readonly DatabaseName: string;
    readonly TableName: string;
    readonly Values: readonly string[];
    readonly StorageDescriptor: StorageDescriptor;
  }[];
}

const FOREIGN_TYPES = { time: "a time of day", uuid: "a UUID", timestampns: "nanoseconds" };

export function notExpressible(reason: string): UnsupportedError {
  return new UnsupportedError("not-expressible", `No Athena table gives the same rows: ${reason}.`);
}

/** The Glue record that gives the rows of a crawled or declared table. Throws UnsupportedError where none does. */
export function glueRecordOf(table: TableSnapshot): GlueRecord {
  const { database, name, comment, location, layout, keys, foreignFiles } = table.definition;
  const identity = {
    DatabaseName: database,
    Name: name,
    ...(comment && { Description: comment }),
    TableType: "EXTERNAL_TABLE",
  } as const;
  if (layout.kind === "delta") {
    const StorageDescriptor = { Location: location, Columns: [] };
    const Table = { ...identity, Parameters: { table_type: "DELTA" }, PartitionKeys: [], StorageDescriptor };
    return { Table, Partitions: [] };
  }
  if (layout.kind === "iceberg") {
    throw notExpressible("no statement of Athena's adopts an Iceberg table; use register_table in Spark or pyiceberg");
  }
  if (foreignFiles === "inside") {
    throw notExpressible("its folders hold other files too, and Athena reads all of a folder; move those out");
  }
  const serde = serdeOf(hiveFormat(table.definition));
  const columns = storedColumns(table.definition).map(glueColumn);
  const storedAt = (Location: string): StorageDescriptor => ({
    Location,
    Columns: columns,
    InputFormat: serde.inputFormat,
    OutputFormat: serde.outputFormat,
    SerdeInfo: { SerializationLibrary: serde.serde, Parameters: serde.serdeParameters },
  });
  const registered = layout.kind === "registered";
  const projection = layout.kind === "projected" ? layout.properties : registered ? projectionOf(table) : undefined;
  const partitions = (registered && !projection ? table.partitions : []).map(({ values, prefix }) => ({
    DatabaseName: database,
    TableName: name,
    Values: values.map((value) => value ?? DEFAULT_PARTITION),
    StorageDescriptor: storedAt(prefix),
  }));
  if (new Set(partitions.map(({ Values }) => JSON.stringify(Values))).size < partitions.length) {
    throw notExpressible("two of its folders spell the same partition, and Glue keeps one location for each");
  }
  // The one folder of an unpartitioned table may lie below others that are not its own.
  const onlyFolder = foreignFiles && keys.length === 0 ? table.partitions[0]?.prefix : undefined;
  return {
    Table: {
      ...identity,
      Parameters: { EXTERNAL: "TRUE", ...serde.tableParameters, ...projection },
      PartitionKeys: keys.map(glueColumn),
      StorageDescriptor: storedAt(onlyFolder ?? location),
    },
    Partitions: partitions,
  };
}

function hiveFormat({ format }: TableDefinition) {
  if (isLive(format)) throw notExpressible("a DuckDB extension finds its files");
  if (format.kind === "mapped-parquet") throw notExpressible("its own metadata says how to read its files");
  if (format.kind !== "crawled-csv" && format.kind !== "crawled-json") return format;
  if (format.athena && format.athena.kind !== "none") return format.athena;
  throw notExpressible(format.athena?.reason ?? "no SerDe reads its files");
}

/** Athena refuses a column that repeats a key, and in delimited text only the last ones can be left out. */
function storedColumns(definition: TableDefinition): Column[] {
  const { columns } = definition;
  const shown = columns.filter((column) => !column.hidden);
  const amid = columns.slice(0, shown.length).find((column) => column.hidden);
  if (amid && traitsOf(hiveFormat(definition)).columnsBy === "position") {
    throw notExpressible(`${amid.name} is both a key and a field amid others, which Athena does not allow`);
  }
  if (shown.length === 0) throw notExpressible("it has no column apart from its keys");
  return shown;
}

function glueColumn({ name, type, comment }: Column): GlueColumn {
  for (const [kind, what] of Object.entries(FOREIGN_TYPES)) {
    if (containsType(type, (inner) => inner.kind === kind)) {
      throw notExpressible(`${name} holds ${what}, for which Hive has no type`);
    }
  }
  return { Name: name, Type: formatHiveType(type), ...(comment && { Comment: comment }) };
}
