import pMap from "p-map";
import type { Memo } from "../../../cache/cache.ts";
import { READS_AT_ONCE } from "../../../cache/memoised.ts";
import type { Column } from "../../../model/columns.ts";
import { messageOf } from "../../../model/errors.ts";
import { foldName } from "../../../model/names.ts";
import type { DataFile, Partition, Statistics, TableSnapshot } from "../../../model/snapshot.ts";
import { withoutTextRanges } from "../../../model/statistics.ts";
import type { DiscoveryContext } from "../../sources/source.ts";
import { type Footer, readFooter } from "./footer.ts";
import { type ColumnRange, joinRanges } from "./ranges.ts";
import { timeBounds, timeText } from "./time-bounds.ts";

/** What the footers read so far say about one partition. */
interface Tally {
  rows: number;
  /** One for each column; a column whose range some file does not give has none. */
  ranges: (ColumnRange | undefined)[];
  failed?: boolean;
}

/**
 * Adds row counts and column ranges to a table's Parquet partitions, and to each file the bounds of its times and dates.
 * Queries are right without them, so nothing here fails the table.
 */
export async function analyzeTable(
  table: TableSnapshot,
  context: DiscoveryContext,
  memo?: Memo,
): Promise<TableSnapshot> {
  const { definition, partitions } = table;
  const columns = definition.columns.filter((column) => !column.hidden);
  const tallies = new Map<Partition, Tally>();
  const bounds = new Map<DataFile, DataFile["bounds"]>();
  const faults: string[] = [];

  function* files() {
    for (const partition of partitions) {
      const { format } = partition.reading ?? definition;
      if (format.kind !== "parquet") continue;
      // Where columns go by position, the names in a footer say nothing about the table's.
      const named = format.byIndex || partition.reading?.columns ? [] : columns;
      const tally: Tally = { rows: 0, ranges: named.map(() => ({ order: "empty" })) };
      tallies.set(partition, tally);
      for (const file of partition.files) yield { tally, named, file, path: partition.prefix + file.name };
    }
  }
  await pMap(
    files(),
    async ({ tally, named, file, path }) => {
      try {
        const footer = await readFooter({ ...file, path }, context.store, memo);
        add(tally, footer, columns);
        bounds.set(file, timeBounds(footer, named));
      } catch (error) {
        context.signal?.throwIfAborted();
        tally.failed = true;
        faults.push(messageOf(error));
      }
    },
    { concurrency: READS_AT_ONCE },
  );

  const [fault] = faults.sort();
  const note = { code: "not-analyzed", count: faults.length, message: `Some partitions have no statistics. ${fault}` };
  return {
    ...table,
    notes: fault === undefined ? table.notes : [...table.notes, note],
    partitions: partitions.map((partition) => {
      const tally = tallies.get(partition);
      if (!tally) return partition;
      const files = partition.files.map((file) =>
        bounds.get(file) ? { ...file, bounds: { ...file.bounds, ...bounds.get(file) } } : file,
      );
      return { ...partition, files, ...(!tally.failed && { statistics: statisticsOf(tally, columns) }) };
    }),
  };
}

function add(tally: Tally, { rows, ranges, fields }: Footer, columns: readonly Column[]): void {
  const names = new Set(fields.map((field) => foldName(field.name)));
  tally.rows += rows;
  tally.ranges = tally.ranges.map((range, index) => {
    const name = foldName((columns[index] as Column).name);
    if (!names.has(name)) return range;
    return Object.hasOwn(ranges, name) ? joinRanges([range, ranges[name]]) : undefined;
  });
}

function statisticsOf({ rows, ranges }: Tally, columns: readonly Column[]): Statistics {
  const known = columns.flatMap(({ name, type }, index) => {
    const range = ranges[index];
    if (!range || range.order === "empty") return [];
    const shown = (bound: string) => (range.order === "time" ? timeText(BigInt(bound), type.kind) : bound);
    const [min, max] = [shown(range.min), shown(range.max)];
    const zone = range.order === "time" && type.kind === "timestamptz" ? "+00" : "";
    return min === undefined || max === undefined ? [] : [[name, { min: min + zone, max: max + zone }] as const];
  });
  return { rows, ranges: withoutTextRanges(Object.fromEntries(known), columns) };
}
