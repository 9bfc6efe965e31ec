import { SOURCES } from "../discover/sources/source-kinds.ts";
import { athenaDdl } from "../emit/athena/ddl.ts";
import { type GlueRecord, glueRecordOf } from "../emit/athena/record.ts";
import type { EmitOptions } from "../emit/options.ts";
import { hasPartitionTime } from "../emit/views/view-columns.ts";
import type { Column } from "../model/columns.ts";
import type { Layout } from "../model/definition.ts";
import { countDeleted } from "../model/deleted-rows.ts";
import { UnsupportedError } from "../model/errors.ts";
import { describeType } from "../model/hive-types.ts";
import type { CatalogTable } from "../model/snapshot.ts";
import { summarise, type TableSummary } from "../model/table-summary.ts";
import { expectedPrefixes } from "../projection/projection.ts";
import { costOfFilter, type FilterCost } from "./filter.ts";
import { type Timeline, timelineOf } from "./timeline.ts";

/** Why a table is empty or slow. Its Glue record stands at the top level, so that `--glue-json` reads the whole. */
export interface Explanation extends Partial<GlueRecord> {
  readonly summary: TableSummary;
  readonly formatOptions: Readonly<Record<string, unknown>>;
  readonly layout: Layout;
  readonly columns: readonly string[];
  readonly keys: readonly string[];
  /** Iceberg's partition fields that are no columns of the view. */
  readonly hiddenKeys: readonly string[];
  /** Rows that an Iceberg or Delta table has deleted from files that it still has. */
  readonly deletedRows: number;
  readonly partitionTime: boolean;
  /** The first folders that the projection names. */
  readonly expected: readonly string[];
  /** Paths from the first, middle and last partitions. */
  readonly found: readonly string[];
  readonly timeline: Timeline;
  readonly filter?: FilterCost;
  /** For a table that Glue does not know: the statements that make it in Athena, or why there are none. */
  readonly athena?: { readonly ddl: string } | { readonly reason: string };
}

export async function explainTable(
  table: CatalogTable,
  where: string | undefined,
  options: EmitOptions,
): Promise<Explanation> {
  const { definition, partitions } = table;
  const summary = summarise(table);
  const { kind: _, ...formatOptions } = definition.format;
  const describe = ({ name, type }: Column) => `${name} ${describeType(type)}`;
  const samples = new Set([partitions[0], partitions[Math.floor(partitions.length / 2)], partitions.at(-1)]);
  return {
    summary,
    formatOptions,
    layout: definition.layout,
    columns: definition.columns.filter((column) => !column.hidden).map(describe),
    keys: definition.keys.map(describe),
    hiddenKeys: (definition.hiddenKeys ?? []).map(describe),
    deletedRows: partitions.flatMap(({ files }) => files).reduce((rows, file) => rows + countDeleted(file.deleted), 0),
    partitionTime: hasPartitionTime(table, options),
    expected: expectedPrefixes(definition, table.listedAt, 3),
    found: [...samples].flatMap((partition) => (partition ? [partition.prefix + partition.files[0]?.name] : [])),
    timeline: timelineOf(partitions),
    ...(where !== undefined && !summary.live && { filter: await costOfFilter(table, where, options) }),
    ...(SOURCES[definition.source].offersAthenaDdl && forAthena(table)),
  };
}

function forAthena(table: CatalogTable): Pick<Explanation, "athena" | keyof GlueRecord> {
  try {
    return { athena: { ddl: athenaDdl(table) }, ...glueRecordOf(table) };
  } catch (error) {
    if (error instanceof UnsupportedError) return { athena: { reason: error.message } };
    throw error;
  }
}
