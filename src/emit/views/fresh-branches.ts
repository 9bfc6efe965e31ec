// The branches that find their files by glob. A glob also finds files of other folders and hidden ones, so each branch
// keeps just the visible files of its own folders. No folder is in two branches, or in the snapshot's too.
import { castText, join, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { MISSING_CODECS } from "../../model/codecs.ts";
import type { Reading } from "../../model/definition.ts";
import { traitsOf } from "../../model/format-traits.ts";
import type { FileFormat } from "../../model/formats.ts";
import { type FreshFolder, type FreshWindow, folderId } from "../../model/fresh.ts";
import { groupBy } from "../../model/group-by.ts";
import { folderOf, isS3 } from "../../model/location.ts";
import { sharedStart } from "../../model/path-order.ts";
import type { Partition, TableSnapshot } from "../../model/snapshot.ts";
import type { Reader } from "../readers/reader.ts";
import { type Branch, keyGuards, planColumn } from "./branch-query.ts";
import { cutBranches, type Member } from "./branches.ts";
import { globMaker } from "./fresh-globs.ts";
import { lookup } from "./key-directory.ts";
import type { PartitionColumn } from "./key-values.ts";

/** The fresh folders that one reader reads. */
export interface FreshPart {
  readonly reading: Reading;
  branches(columns: readonly PartitionColumn[], reader: Reader, scanWidth: number): Branch[];
}

/** A folder with the files that the build found, which say how much a branch will have to read. */
type Weighed = FreshFolder & Partition;

/** Up to this many days, each has its own branches, in which a day's keys are constant. A longer window goes by month. */
const MOST_DAYS_APART = 10;
const ONE_FILE = [{ name: "", size: 0, modified: 0 }];
/** Stands between folders in a branch's list of them. DuckDB cannot read a key that holds it, so no folder does. */
const MARK = "?";
const NOW = sql`epoch_ms(now())`;

export function freshParts({ partitions }: TableSnapshot, fresh: FreshWindow, format: FileFormat): FreshPart[] {
  const start = fresh.folders[0]?.time ?? 0;
  const files = new Map(
    partitions.filter(({ time }) => time !== null && time >= start).map((p) => [folderId(p), p.files]),
  );
  const weighed = fresh.folders.map((folder) => ({ ...folder, files: files.get(folderId(folder)) ?? ONE_FILE }));
  const globsOf = globMaker(partitions, fresh.root);
  const groupOf = grouping(fresh.folders, partitions);
  return [...groupBy(weighed, ({ reading }) => JSON.stringify(reading)).values()].map((folders) => {
    const reading = withUnknownTypes(folders[0]?.reading ?? { format });
    const isText = traitsOf(reading.format).files === "text";
    return {
      reading,
      branches: (columns, reader, scanWidth) =>
        [...groupBy(folders, groupOf).values()]
          .flatMap((group) => cutBranches(group, columns, scanWidth))
          .map((members) => branchOf(members, columns, reader, { globsOf, isText })),
    };
  });
}

/** Nobody has seen a new Parquet file's types, so they are checked as it is read. */
function withUnknownTypes(reading: Reading): Reading {
  return reading.format.kind === "parquet" ? { ...reading, format: { kind: "parquet" } } : reading;
}

/** Gives the same text for folders that may share a branch. It must be asked once about each. */
function grouping(folders: readonly FreshFolder[], partitions: readonly Partition[]) {
  const dayOf = (time: number) => new Date(time).toISOString().slice(0, "2026-03-14".length);
  const byDay = new Set(folders.map(({ time }) => dayOf(time))).size <= MOST_DAYS_APART;
  const periodOf = (time: number) => (byDay ? dayOf(time) : dayOf(time).slice(0, "2026-03".length));
  const times = new Map(partitions.map(({ prefix, time }) => [prefix, time]));
  const seen = new Map<string, number>();
  return ({ prefix, time, anchor }: FreshFolder) => {
    // Two partitions may have one folder, and then each gives its rows.
    const repeat = seen.get(prefix) ?? 0;
    seen.set(prefix, repeat + 1);
    // A distant anchor means a long listing, which the folders beside it should not wait for.
    const isDistant = anchor !== undefined && periodOf(times.get(anchor) ?? 0) !== periodOf(time);
    return [periodOf(time), prefix.split("/").length, repeat, isDistant].join();
  };
}

function branchOf(
  unordered: readonly Member[],
  columns: readonly PartitionColumn[],
  reader: Reader,
  { globsOf, isText }: { globsOf: (folders: readonly FreshFolder[]) => string[]; isText: boolean },
): Branch {
  const folderAt = ({ partition }: Member) => partition as Weighed;
  const members = unordered
    .map((member) => ({ ...member, paths: { stem: member.partition.prefix, names: ["any/name"], shared: 0 } }))
    .sort((a, b) => (folderAt(a).due ?? 0) - (folderAt(b).due ?? 0));
  const folders = members.map(folderAt);
  const { slot, isWanted, rest } = folderFinder(folders);
  const plans = columns.map((column, index) => planColumn(members, column, index));
  const keys = plans.map(
    ({ column, value, values }) =>
      sql`${value ?? sql`${lookup(values, slot)}::${typeSql(column.type)}`} AS ${column.alias}`,
  );

  // DuckDB 1.5 and later bind on a list's first two paths, and so list nothing for a branch that a filter rules out.
  // These two are hidden, and are dropped unopened. A local path would have to exist.
  const { prefix, due } = folders[0] as FreshFolder;
  const unopened = isS3(prefix) ? text(`${prefix.replace(/[[*]/g, "_")}_unopened`) : undefined;
  const paths = [...(unopened ? [unopened, unopened] : []), ...globsOf(folders).map((glob) => text(glob))];
  // As one CASE, this is one filter to try on each file.
  const keeps = sql`CASE WHEN ${isWanted} AND ${isVisible(rest)} THEN ${isText ? KNOWN_CODEC : sql`true`} END`;
  const scan = sql`SELECT ${join([sql`*`, ...keys])}\n      FROM ${reader.scan(sql`[${join(paths)}]`)}\n      WHERE ${keeps}`;
  const guards = [...(due === undefined ? [] : [sql`${NOW} >= ${due}`]), ...keyGuards(plans)];
  return {
    query: guards.length > 0 ? sql`SELECT * FROM (${scan})\n      WHERE ${join(guards, " AND ")}` : scan,
    bounds: plans.map((plan) => plan.bounds),
  };
}

/** SQL that looks `filename` up among folders of one depth, which come in the order of their `due`. */
function folderFinder(folders: readonly FreshFolder[]) {
  // DuckDB counts code points where JavaScript counts UTF-16 units.
  const lengthOf = (value: string) => [...value].length;
  const paths = folders.flatMap(({ prefix, anchor }) => [prefix, anchor ?? prefix]);
  const start = folderOf(paths.reduce(sharedStart).slice(0, -1));
  const ends = folders.map(({ prefix }) => prefix.slice(start.length));
  const longest = ends.reduce((most, end) => Math.max(most, lengthOf(end)), 0);
  const from = lengthOf(start) + 1;
  const depth = (ends[0] as string).split("/").length - 1;
  const folder = ends.every((end) => lengthOf(end) === longest)
    ? sql`substr(filename, ${from}, ${longest})`
    : sql`array_to_string(string_split(substr(filename, ${from}), '/')[:${depth}], '/') || '/'`;

  const width = longest + 2;
  const entries = ends.map((end) => MARK + end + MARK.repeat(width - 1 - lengthOf(end)));
  const position = sql`instr(${text(entries.join(""))}, ${text(MARK)} || ${folder} || ${text(MARK)})`;
  const dues = folders.flatMap(({ due }) => (due === undefined ? [] : [String(due)]));
  const notDue = sql`len(list_filter(${castText(dues)}::BIGINT[], lambda "$due": "$due" > ${NOW}))`;
  return {
    slot: sql`(${position} // ${width})`,
    isWanted:
      dues.length > 0
        ? sql`${position} BETWEEN 1 AND (${folders.length} - ${notDue}) * ${width}`
        : sql`${position} > 0`,
    /** The path below the folder. */
    rest: sql`substr(filename, ${from} + length(${folder}))`,
  };
}

/**
 * Athena's rule for names, as in discover/listing/visibility.ts. DuckDB prepares this anew for each file, so it is kept
 * short: with the `_` added, a name that ends in a slash is hidden like one that starts with `_`.
 */
function isVisible(rest: Sql): Sql {
  return sql`NOT contains(replace(concat('/', ${rest}, '_'), '/.', '/_'), '/_') AND NOT suffix(filename, '_$folder$')`;
}

/** True, or an error that names the file. DuckDB would not try a filter on files if it called `error`. */
const KNOWN_CODEC = sql`(CASE WHEN list_contains(${castText([...MISSING_CODECS.keys()])}::VARCHAR[], lower(split_part(filename, '.', -1)))
        THEN 'DuckDB cannot unpack the text file ' || filename || '; store it plain, or with gzip or zstd' ELSE 'true' END)::BOOLEAN`;
