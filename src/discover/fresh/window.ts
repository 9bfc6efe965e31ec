// Decides which of a table's folders queries list for themselves. docs/fresh.md has the rules.
import type { RegisteredPartition } from "../../model/definition.ts";
import { type FreshFolder, folderId } from "../../model/fresh.ts";
import { asFolder, folderOf } from "../../model/location.ts";
import { choicesFor, type PerTable } from "../../model/per-table.ts";
import type { Note, TableSnapshot } from "../../model/snapshot.ts";
import { DAY } from "../../projection/calendar.ts";
import { partitionClock } from "../../projection/partition-time.ts";
import { templateOf } from "../../projection/projection.ts";
import { type Period, recentFolders } from "../../projection/recent-folders.ts";
import { rootOf } from "../listing/projected.ts";
import { locate } from "../listing/registered.ts";
import type { SourceTable } from "../sources/source.ts";
import { anchorFinder } from "./anchors.ts";
import { obstacleOf, readingObstacle } from "./obstacles.ts";

export interface FreshOptions {
  /** Queries list the partitions of the last so many milliseconds for themselves. Readers then need `s3:ListBucket`. */
  readonly fresh?: number;
  /** Choices for single tables or databases, which override the options of the same names. */
  readonly perTable?: PerTable;
}

/** A folder that may be fresh. An anchor for it must start with `stem`. */
interface Candidate extends FreshFolder {
  readonly stem: string;
  readonly admitted?: number;
}

interface Candidates {
  readonly root: string;
  readonly folders: readonly Candidate[];
  readonly notes: readonly Note[];
}

/** How far past the build new partitions are seen. */
const AHEAD = 2 * DAY;
/** Folders may be named in local time, and the earliest zone is this far ahead of UTC. */
const EARLIEST_ZONE = (14 * DAY) / 24;
const YEAR = 365 * DAY;
const MOST_FOLDERS = 10_000;
/** A month is up to this much longer than the shortest one. */
const LONGEST_STEP = 31 / 28;

const NOTE_CODES = ["not-fresh", "partly-fresh"];
const most = MOST_FOLDERS.toLocaleString("en-US");

/** The table with its fresh window, or with a note on why it has none. */
export async function withFreshWindow(
  listed: TableSnapshot,
  source: SourceTable,
  options: FreshOptions & { readonly proxy?: string },
  now: number,
): Promise<TableSnapshot> {
  // A listing that was reused from the existing output has that build's window.
  const { fresh: _earlier, ...rest } = listed;
  const table = { ...rest, notes: listed.notes.filter(({ code }) => !NOTE_CODES.includes(code)) };
  const length = choicesFor(options.perTable, table.definition).fresh ?? options.fresh;
  if (!length) return table;
  const refuse = (reason: string) => {
    const note = { code: "not-fresh", message: `--fresh does not apply, since ${reason}.` };
    return { ...table, notes: [...table.notes, note] };
  };
  const obstacle = obstacleOf(table, source, options.proxy);
  if (obstacle) return refuse(obstacle);

  const period = { since: now - length, now, until: now + AHEAD };
  const found =
    table.definition.layout.kind === "projected"
      ? projectedCandidates(table, period)
      : registeredCandidates(table, (await source.registered?.()) ?? [], now);
  const wanted = inPeriod(found.folders, period);
  if (wanted.length > MOST_FOLDERS) return refuse(`its window has over ${most} partitions; choose a shorter one`);
  const unreadable = wanted.map(({ reading }) => reading && readingObstacle(reading.format)).find(Boolean);
  if (unreadable) return refuse(unreadable);

  const folders = anchored(wanted, table, now);
  if (folders.length === 0) return refuse("it has no partition in the window, or no file beside one yet");
  const notes = [...table.notes, ...found.notes, ...unanchoredNotes(wanted, folders)];
  return { ...table, notes, fresh: { root: found.root, folders } };
}

function projectedCandidates({ definition, partitions }: TableSnapshot, period: Period): Candidates {
  const root = rootOf(templateOf(definition, period.now));
  const all = partitions.flatMap(({ prefix, values, time }) => (time === null ? [] : [{ prefix, values, time }]));
  const known = inPeriod(all, period).map((folder) => ({ ...folder, stem: folder.prefix }));
  const clock = partitionClock(definition, period.now, []);
  const limits = { known: known.map(({ values }) => values), limit: MOST_FOLDERS };
  const projected = clock && recentFolders(definition, clock, period, limits);
  if (projected) {
    const ids = new Set(projected.map(folderId));
    return { root, folders: [...projected, ...known.filter((folder) => !ids.has(folderId(folder)))], notes: [] };
  }
  const message = `Its projection names over ${most} folders in the --fresh window, so a new partition needs a build.`;
  return { root, folders: known, notes: [{ code: "partly-fresh", message }] };
}

function registeredCandidates(
  { definition }: TableSnapshot,
  registered: readonly RegisteredPartition[],
  now: number,
): Candidates {
  const root = asFolder(definition.location);
  const located = registered.map((partition) => locate(definition, partition));
  const known = located.map(({ values }) => values);
  const clock = partitionClock(definition, now, known);
  const levelsOfTime = definition.keys.length - Math.min(...(clock?.keys ?? []));
  const folders = located.flatMap(({ location, values, reading }) => {
    const time = clock?.timeOf(values) ?? null;
    if (time === null) return [];
    const prefix = asFolder(location);
    let stem = prefix;
    for (let level = 0; level < levelsOfTime && stem.startsWith(root) && stem !== root; level++) {
      stem = folderOf(stem.slice(0, -1));
    }
    return [{ prefix, values, time, stem, ...(reading && { reading }) }];
  });
  return { root, folders, notes: [] };
}

/** With the partition that `since` falls in. Only the step from one partition to the next shows how long that is. */
function inPeriod<T extends { readonly time: number }>(folders: readonly T[], { since, until }: Period): T[] {
  const times = [...new Set(folders.map(({ time }) => time))].sort((a, b) => a - b);
  const step = times.reduce((least, time, at) => Math.min(least, time - (times[at - 1] ?? -Infinity)), YEAR);
  const before = times.findLast((time) => time <= since);
  const start = before !== undefined && since < before + step * LONGEST_STEP ? before : since;
  return folders.filter(({ time }) => time >= start && time <= until).sort((a, b) => a.time - b.time);
}

/** The candidates that a glob can reach without the risk of matching nothing. */
function anchored(candidates: readonly Candidate[], { partitions }: TableSnapshot, now: number): FreshFolder[] {
  const nearest = anchorFinder(partitions);
  const listed = new Set(partitions.map(folderId));
  return candidates.flatMap(({ stem, admitted, ...folder }) => {
    if (/[?\\]/.test(folder.prefix)) return [];
    if (listed.has(folderId(folder))) return [folder];
    const anchor = nearest(folder.prefix, stem);
    const due = admitted ?? folder.time - EARLIEST_ZONE;
    return anchor === undefined ? [] : [{ ...folder, anchor, ...(due > now && { due }) }];
  });
}

function unanchoredNotes(wanted: readonly Candidate[], folders: readonly FreshFolder[]): Note[] {
  const kept = new Set(folders.map(folderId));
  const left = wanted.filter((folder) => !kept.has(folderId(folder)));
  if (left.length === 0) return [];
  const message = `--fresh will not see new files under folders such as ${left[0]?.stem} until a build has found one there.`;
  return [{ code: "partly-fresh", message, count: left.length }];
}
