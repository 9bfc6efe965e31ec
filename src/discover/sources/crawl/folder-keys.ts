import type { Column, ColumnType } from "../../../model/columns.ts";
import { foldName } from "../../../model/names.ts";
import type { KeyValue } from "../../../model/snapshot.ts";
import { timeOfParts } from "../../../projection/calendar.ts";
import { DEFAULT_PARTITION, unescapePathName } from "../../../projection/hive-path.ts";
import { keyValue, tryKeyValue } from "../../../projection/key-value.ts";
import { fitsSpelling } from "../../metadata/samples/profile.ts";
import { isId } from "./file-names.ts";

/** One key's value in one folder's path. */
type Level =
  | { readonly kind: "named" | "plain"; readonly name: string; readonly raw: string }
  | { readonly kind: "time"; readonly parts: readonly number[] };

interface FolderKeys {
  readonly keys: readonly Column[];
  /** For each folder given, in order. A folder without one of the keys has NULL for it. */
  readonly values: readonly (readonly KeyValue[])[];
  /** A folder that lacks one of the keys. */
  readonly incomplete?: number;
}

const DATE_FOLDER = /^((?:19[7-9]|20\d)\d)(?:-(\d\d)(?:-(\d\d)(?:[-T_ ](\d\d))?)?|(\d\d)(\d\d)(\d\d)?)?$/;
const PARTS_TO_THE_MINUTE = 5;
/** Keys that are numbers even when padded with zeros. */
const TIME_PART = /(^|_)(year|month|day|hour|minute|week|quarter|yyyy|mm|dd|hh|y|m|d|h|yr|mo|hr)$/i;

/** Whether a folder's name is a partition's value, and not a table's name. */
export function isPartitionFolder(name: string): boolean {
  return name.indexOf("=") > 0 || isId(name) || dateParts(name) !== undefined;
}

/** The names of the folders between `folder` and a file or folder below it. */
export function segmentsBelow(folder: string, path: string): string[] {
  return path.slice(folder.length).split("/").slice(0, -1);
}

/** The folder above a file's partition folders. */
export function folderAbovePartitions(path: string, root: string): string {
  const segments = segmentsBelow(root, path);
  const first = segments.findIndex(isPartitionFolder);
  return root + segments.slice(0, first < 0 ? undefined : first).reduce((above, name) => `${above}${name}/`, "");
}

function dateParts(name: string): number[] | undefined {
  const parts = DATE_FOLDER.exec(name)?.slice(1).filter(Boolean).map(Number);
  return parts && timeOfParts(parts) !== undefined ? parts : undefined;
}

function levelsOf(segments: readonly string[], withDates: boolean): Level[] {
  const levels: Level[] = [];
  for (const segment of segments) {
    const last = levels.at(-1);
    const equals = segment.indexOf("=");
    const finer = last?.kind === "time" && /^\d\d?$/.test(segment) ? [...last.parts, Number(segment)] : [];
    const parts = withDates && !levels.some(({ kind }) => kind === "time") ? dateParts(segment) : undefined;
    const name = unescapePathName(segment.slice(0, Math.max(equals, 0)));
    const repeated = levels.some((level) => level.kind !== "time" && foldName(level.name) === foldName(name));
    if (name && !repeated) levels.push({ kind: "named", name, raw: unescapePathName(segment.slice(equals + 1)) });
    else if (finer.length <= PARTS_TO_THE_MINUTE && timeOfParts(finer) !== undefined)
      levels.splice(-1, 1, { kind: "time", parts: finer });
    else if (parts) levels.push({ kind: "time", parts });
    else {
      const position = levels.filter(({ kind }) => kind === "plain").length;
      levels.push({ kind: "plain", name: `partition_${position}`, raw: segment });
    }
  }
  return levels;
}

/** Numbers that are dates in some folders but not in others, such as weeks or ids, are no dates at all. */
function parseFolders(folders: readonly (readonly string[])[]): Level[][] {
  const dated = folders.map((segments) => levelsOf(segments, true));
  const outline = (levels: Level[]) => levels.map((level) => (level.kind === "time" ? level.parts.length : "")).join();
  const strayNumber = dated.some((levels) => levels.some((level) => level.kind === "plain" && /^\d/.test(level.raw)));
  if (!strayNumber || new Set(dated.map(outline)).size === 1) return dated;
  return folders.map((segments) => levelsOf(segments, false));
}

/**
 * The keys that folders spell, given as their segments below the table. `key=value` gives `key`, a date gives `dt`, and
 * any other name that varies gives `partition_0`, `partition_1` and so on. Names of our own avoid those in `taken`.
 */
export function folderKeys(folders: readonly (readonly string[])[], taken: readonly string[]): FolderKeys {
  const parsed = parseFolders(folders);
  const byName = new Map<string, { first: Level; levels: (Level | undefined)[] }>();
  for (const [index, levels] of parsed.entries()) {
    for (const level of levels) {
      const id = level.kind === "time" ? "" : `${level.kind} ${foldName(level.name)}`;
      const key = byName.get(id) ?? { first: level, levels: parsed.map(() => undefined) };
      key.levels[index] = level;
      byName.set(id, key);
    }
  }
  const named = [...byName.values()].flatMap(({ first }) => (first.kind === "named" ? [first.name] : []));
  const used = new Set([...taken, ...named].map(foldName));
  const unusedName = (name: string): string => (used.has(name) ? unusedName(`folder_${name}`) : name);

  const found = [...byName.values()].flatMap(({ first, levels }) => {
    if (first.kind === "time") return [timeKey(levels, unusedName)];
    const raws = levels.map((level) => (level?.kind === "time" ? undefined : level?.raw));
    if (first.kind === "plain" && new Set(raws).size === 1) return [];
    return [
      { name: first.kind === "named" ? first.name : unusedName(first.name), type: keyType(first.name, raws), raws },
    ];
  });
  const incomplete = folders.findIndex((_, index) => found.some(({ raws }) => raws[index] === undefined));
  return {
    keys: found.map(({ name, type }) => ({ name, type })),
    values: folders.map((_, index) => found.map(({ raws, type }) => keyValue(raws[index] ?? DEFAULT_PARTITION, type))),
    ...(incomplete >= 0 && { incomplete }),
  };
}

function timeKey(levels: readonly (Level | undefined)[], unusedName: (name: string) => string) {
  const parts = levels.map((level) => (level?.kind === "time" ? level.parts : undefined));
  const finest = parts.reduce((most, some) => Math.max(most, some?.length ?? 0), 0);
  const kind = finest === 1 ? "int" : finest <= 3 ? "date" : "timestamp";
  const { length } = { int: "yyyy", date: "yyyy-mm-dd", timestamp: "yyyy-mm-ddThh:mm:ss" }[kind];
  const raws = parts.map((some) => some && new Date(timeOfParts(some) as number).toISOString().slice(0, length));
  return { name: unusedName(kind === "int" ? "year" : "dt"), type: { kind } as ColumnType, raws };
}

function keyType(name: string, raws: readonly (string | undefined)[]): ColumnType {
  const values = [...new Set(raws)].filter((raw): raw is string => Boolean(raw) && raw !== DEFAULT_PARTITION);
  if (values.length === 0) return { kind: "string" };
  if (TIME_PART.test(name) && values.every((value) => /^\d{1,4}$/.test(value))) return { kind: "int" };
  const candidates = [
    ["bigint", "integer"],
    ["boolean", "boolean"],
    ["date", "date"],
    ["timestamp", "iso-timestamp"],
  ] as const;
  const fitting = candidates.find(([kind, spelling]) =>
    values.every((value) => fitsSpelling(value, spelling) && tryKeyValue(value, { kind }) !== undefined),
  );
  return { kind: fitting?.[0] ?? "string" };
}
