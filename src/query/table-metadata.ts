import type { Table } from "@aws-sdk/client-glue";
import type { TableDefinition } from "../model/definition.ts";
import { keyProperty } from "../projection/projection.ts";
import type { Metadata } from "./tables.ts";

/** One key's `projection.*` properties. */
export interface ProjectionPattern {
  type: "enum" | "integer" | "date" | "injected";
  format?: string;
  range?: [string, string];
  values?: string[];
}

/** What `getTableMetadata` gives. */
export interface CachedTableMetadata {
  /** When Glue was asked, in epoch milliseconds. */
  timestamp: number;
  tableType: "HIVE" | "GLUE_PROJECTED" | "UNPARTITIONED" | "DELTA" | "ICEBERG";
  /** Glue's own record. For a table from another source, the record that would describe it. */
  table: Table;
  /** For a table with registered partitions: its keys' names, and every partition. */
  partitionMetadata?: { keys: string[]; values: { values: string[]; location: string }[] };
  /** For a table with partition projection, by key. */
  projectionPatterns?: { enabled: boolean; patterns: Record<string, ProjectionPattern> };
}

const TABLE_TYPES = {
  unpartitioned: "UNPARTITIONED",
  registered: "HIVE",
  projected: "GLUE_PROJECTED",
  delta: "DELTA",
  iceberg: "ICEBERG",
} as const;

/** A copy, so that a caller who changes it does not change the cache. */
export async function tableMetadata(metadata: Metadata, record: unknown): Promise<CachedTableMetadata> {
  const { layout, keys } = metadata.table.definition;
  const described: CachedTableMetadata = {
    timestamp: metadata.asOf,
    tableType: TABLE_TYPES[layout.kind],
    table: structuredClone(record) as Table,
  };
  if (layout.kind === "registered") {
    const { value: partitions } = await metadata.partitions();
    const values = partitions.map(({ values, location }) => ({ values: [...values], location }));
    described.partitionMetadata = { keys: keys.map((key) => key.name), values };
  } else if (layout.kind === "projected") {
    described.projectionPatterns = { enabled: true, patterns: patternsOf(metadata.table.definition) };
  }
  return described;
}

function patternsOf(definition: TableDefinition) {
  const patterns = definition.keys.map((key) => {
    const setting = (name: string) => keyProperty(definition, key, name);
    const [format, range, values] = ["format", "range", "values"].map(setting);
    const items = (list: string) => list.split(",").map((item) => item.trim());
    const pattern = {
      type: setting("type")?.trim().toLowerCase(),
      ...(format && { format }),
      ...(range && { range: items(range) }),
      ...(values && { values: items(values) }),
    };
    return [key.name, pattern as ProjectionPattern] as const;
  });
  return Object.fromEntries(patterns);
}
