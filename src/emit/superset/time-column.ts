// Which column a dataset's time range applies to. A range on the partition's start takes whole partitions or none, so
// the last 30 days of a monthly table would leave out most of a month.
import { traitsOf } from "../../model/format-traits.ts";
import { isFresh } from "../../model/fresh.ts";
import { unmirroredPartitions } from "../../model/mirror.ts";
import { countFiles, type Partition, partitionStarts, type TableSnapshot } from "../../model/snapshot.ts";
import { DAY, HOUR, partsOfTime } from "../../projection/calendar.ts";
import { boundedColumns, isTime } from "../views/bounded-columns.ts";
import { PARTITION_TIME } from "../views/key-values.ts";

/** A view's column, with its type as DuckDB spells it. */
export interface DatasetColumn {
  readonly name: string;
  readonly type: string;
  readonly comment?: string | undefined;
}

/** What a table's files say of its time columns. */
export interface Timing {
  /** The data columns on which a range skips files. */
  readonly pruning: readonly string[];
  /** The keys, and the partition time. */
  readonly ofPartition: readonly string[];
  /** How long a partition lasts. With `unknown` they are too few, or too far apart, to tell. */
  readonly span: "day-or-less" | "longer" | "unknown";
}

/** A build option that would let a range on the table's own time skip files. */
export type Remedy = "analyze" | "mirror";

/** A day on which the clocks go back has 25 hours. */
const LONGEST_DAY = DAY + HOUR;
/** DuckDB opens fewer files than this all at once, so skipping some gains little. */
const FEWEST_FILES_TO_SKIP = 32;
/** Names that tables give to the time of the event itself, likeliest first. */
const EVENT_NAMES = [/^(event_?)?(time|timestamp|ts|datetime|date)$/i, /^(event|request|occurred|created|start)/i];

/** Text is never temporal, even where it spells a date: Superset would compare it as text with a timestamp. */
export const isTimeColumn = ({ type }: DatasetColumn) => /^(DATE|TIMESTAMP[\w ]*)$/.test(type);

export function timingOf(table: TableSnapshot): Timing {
  // A mirror's copies are skipped by any column, but the partitions outside it only by their bounds.
  const isAllCopied = table.mirror && sourcePartitions(table).length === 0;
  return {
    pruning: (isAllCopied ? table.definition.columns : boundedColumns(table)).map(({ name }) => name),
    ofPartition: [PARTITION_TIME, ...table.definition.keys.map(({ name }) => name)],
    span: spanOf(table),
  };
}

/** The partitions that are read from the snapshot's own files. */
function sourcePartitions(table: TableSnapshot): Partition[] {
  return unmirroredPartitions(table).filter((partition) => !isFresh(table, partition));
}

/** For a view that may read any of these tables. */
export function sharedTiming(timings: readonly Timing[]): Timing {
  return {
    pruning: [...new Set(timings.flatMap(({ pruning }) => pruning))],
    ofPartition: [PARTITION_TIME],
    span: timings.some(({ span }) => span === "longer") ? "longer" : "unknown",
  };
}

function spanOf({ partitions }: TableSnapshot): Timing["span"] {
  const { starts, steps: gaps } = partitionStarts(partitions);
  if (gaps.some((gap) => gap <= LONGEST_DAY)) return "day-or-less";
  const monthly = starts.length > 0 && starts.every((start) => start % DAY === 0 && partsOfTime(start)[2] === 1);
  const weekly = gaps.length > 0 && gaps.every((gap) => gap % (7 * DAY) === 0);
  return monthly || weekly ? "longer" : "unknown";
}

/** The table's own event time, unless that opens every file and the partition's start is as good to the day. */
export function mainTimeColumn(columns: readonly DatasetColumn[], timing: Timing): string | undefined {
  const times = columns.filter(isTimeColumn);
  const ownTimes = times.filter(({ name }) => !timing.ofPartition.includes(name));
  const start = timing.ofPartition.find((wanted) => times.some(({ name }) => name === wanted));
  const event = eventTime(ownTimes, timing.pruning);
  if (event === undefined) return timing.span === "longer" ? undefined : start;
  return timing.span === "day-or-less" && !timing.pruning.includes(event) ? (start ?? event) : event;
}

/** A column that skips files follows the order in which rows were written. After that, type and name decide. */
function eventTime(times: readonly DatasetColumn[], pruning: readonly string[]): string | undefined {
  const skipsNothing = ({ name }: DatasetColumn) => Number(!pruning.includes(name));
  const isDate = ({ type }: DatasetColumn) => Number(type === "DATE");
  const nameRank = ({ name }: DatasetColumn) => [...EVENT_NAMES, /^/].findIndex((pattern) => pattern.test(name));
  return times.toSorted(
    (a, b) => skipsNothing(a) - skipsNothing(b) || isDate(a) - isDate(b) || nameRank(a) - nameRank(b),
  )[0]?.name;
}

export function remedyFor(table: TableSnapshot): Remedy | undefined {
  const { definition } = table;
  const partitions = sourcePartitions(table);
  const hasOwnTime = definition.columns.some(({ hidden, type }) => !hidden && isTime(type));
  const hasBounds = partitions.some(({ files }) => files.some((file) => file.bounds));
  if (!hasOwnTime || hasBounds || countFiles(partitions) < FEWEST_FILES_TO_SKIP) return undefined;
  if (definition.format.kind === "parquet") return "analyze";
  return traitsOf(definition.format).files === "text" && !table.mirror ? "mirror" : undefined;
}
