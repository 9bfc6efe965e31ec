import type { Column as GlueColumn, SchemaReference, Table } from "@aws-sdk/client-glue";
import type { Layout, TableDefinition } from "../../../model/definition.ts";
import { CatalogError, UnsupportedError } from "../../../model/errors.ts";
import { parseHiveType } from "../../../model/hive-types.ts";
import type { Note } from "../../../model/snapshot.ts";
import { IsViewError } from "../../../model/views.ts";
import { icebergFormat } from "../../metadata/iceberg/metadata-files.ts";
import { avroColumns } from "../../metadata/schemas/avro.ts";
import { type DeclaredColumn, tableColumns } from "../../metadata/schemas/columns.ts";
import type { SourceTable } from "../source.ts";
import { isSymlink, kindOf, PROVIDER, setting } from "./kinds.ts";
import { assertNoHiddenColumns, LAKE_FORMATION_NOTE } from "./lake-formation.ts";
import { type PartitionOrigin, registeredPartitions } from "./partitions.ts";
import { formatOf } from "./serdes/format-of.ts";
import { sparkFormatOf } from "./serdes/spark.ts";
import { sparkLocation, sparkTableColumns } from "./spark-record.ts";
import { viewOf } from "./view.ts";

/** What differs between live Glue and saved records. */
interface RecordOrigin extends PartitionOrigin {
  /** The columns of a schema in Glue's registry. */
  registryColumns(reference: SchemaReference): Promise<DeclaredColumn[]>;
}

type Shape = Omit<TableDefinition, "source" | "database" | "name" | "comment"> & { notes?: readonly Note[] };

const TEMPLATE = "storage.location.template";

/** Turns a Glue record into a table, under the name that its database or link gives it. A view throws an IsViewError. */
export async function tableOf(
  record: Table,
  { database, name }: { database: string; name: string },
  origin: RecordOrigin,
): Promise<SourceTable> {
  const view = viewOf(record, { database, name });
  if (view) throw new IsViewError(view);
  const { notes = [], ...shape } = await shapeOf(record, origin);
  const comment = record.Description || record.Parameters?.comment;
  const definition: TableDefinition = { source: "glue", database, name, ...(comment && { comment }), ...shape };
  assertNoHiddenColumns(record, definition, definition.format);
  return {
    definition,
    notes: record.IsRegisteredWithLakeFormation ? [LAKE_FORMATION_NOTE, ...notes] : notes,
    ...(shape.layout.kind === "registered" && { registered: () => registeredPartitions(record, definition, origin) }),
  };
}

async function shapeOf(record: Table, origin: RecordOrigin): Promise<Shape> {
  function locate(location: string | undefined): string {
    if (location) return origin.locate(location);
    throw new UnsupportedError("no-location", "it has no location; set one in Glue.");
  }

  switch (kindOf(record)) {
    // The columns in these two kinds of record may be stale or dummies. `resolveTableFormat` reads the true ones.
    case "iceberg": {
      const metadata = record.Parameters?.metadata_location;
      if (!metadata) {
        throw new CatalogError("invalid-metadata", "this Iceberg table has no metadata_location; register it again.");
      }
      const format = icebergFormat(locate(metadata));
      const location = locate(record.StorageDescriptor?.Location || metadata);
      return { location, columns: [], keys: [], format, layout: { kind: "iceberg" } };
    }
    case "delta": {
      const location = locate(sparkLocation(record));
      const layout = { kind: "delta", live: false } as const;
      return { location, columns: [], keys: [], format: { kind: "delta-scan" }, layout };
    }
    case "spark": {
      const location = locate(sparkLocation(record));
      const columns = sparkTableColumns(record);
      const options = record.StorageDescriptor?.SerdeInfo?.Parameters;
      const format = sparkFormatOf(setting(record, PROVIDER) ?? "", options, columns.columns);
      return { location, ...columns, format, layout: layoutOf(record, columns.keys.length, origin) };
    }
    case "hive": {
      const descriptor = record.StorageDescriptor ?? {};
      const location = locate(descriptor.Location);
      const columns = tableColumns(await columnsOf(record, origin), (record.PartitionKeys ?? []).map(declared));
      return {
        location,
        ...columns,
        format: formatOf(descriptor, record.Parameters, columns.columns),
        layout: layoutOf(record, columns.keys.length, origin),
        ...(isSymlink(descriptor.InputFormat) && { manifests: true }),
        ...(setting(record, "read_restored_glacier_objects") === "true" && { readRestored: true }),
      };
    }
  }
}

async function columnsOf(record: Table, origin: RecordOrigin): Promise<DeclaredColumn[]> {
  const { Columns = [], SchemaReference, SerdeInfo } = record.StorageDescriptor ?? {};
  if (Columns.length > 0) return Columns.map(declared);
  const literal = { ...SerdeInfo?.Parameters, ...record.Parameters }["avro.schema.literal"];
  if (literal) return avroColumns(literal);
  return SchemaReference ? origin.registryColumns(SchemaReference) : [];
}

function declared({ Name = "", Type = "", Comment }: GlueColumn): DeclaredColumn {
  return { name: Name, comment: Comment, type: () => parseHiveType(Type) };
}

function layoutOf(record: Table, keys: number, origin: RecordOrigin): Layout {
  if (keys === 0) return { kind: "unpartitioned" };
  if (setting(record, "projection.enabled") !== "true") return { kind: "registered" };
  // Only these are kept: other parameters may hold secrets, and a definition is stored.
  const properties = Object.entries(record.Parameters ?? {})
    .filter(([name]) => name.startsWith("projection."))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const template = record.Parameters?.[TEMPLATE];
  if (template) properties.push([TEMPLATE, origin.locate(template)]);
  return { kind: "projected", properties: Object.fromEntries(properties) };
}
