// The cheapest way for SQL to find a file's partition value is to cut it out of the path. Values are never worked out
// that way: a cut is used only after it has been seen to give every partition's known value.

import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { ColumnType } from "../../model/columns.ts";
import { isInteger, isText } from "../../model/columns.ts";
import type { Paths } from "./file-list.ts";

export interface Sample {
  readonly paths: Paths;
  readonly value: string;
}

/** A part of the path, as SQL over `filename`, and the text that it starts with for each value. */
interface Source {
  readonly sql: Sql;
  readonly samples: readonly { readonly stem: string; readonly value: string }[];
}

/** Where the fields of `2026-03-14 09:26:53` stand, and what `strptime` takes for one that is absent. */
const TIME_FIELDS = [
  { code: "%Y", start: 0, end: 4, absent: "1900" },
  { code: "%m", start: 5, end: 7, absent: "01" },
  { code: "%d", start: 8, end: 10, absent: "01" },
  { code: "%H", start: 11, end: 13, absent: "00" },
  { code: "%M", start: 14, end: 16, absent: "00" },
  { code: "%S", start: 17, end: 19, absent: "00" },
];

/** An expression over `filename` that gives each sample's value, if there is a simple one. */
export function sliceOf(samples: readonly Sample[], type: ColumnType): Sql | undefined {
  // DuckDB counts code points where JavaScript counts UTF-16 units.
  if (samples.some(({ paths }) => /[\ud800-\udfff]/.test(paths.stem))) return undefined;
  const whole = { sql: sql`filename`, samples: samples.map(({ paths, value }) => ({ stem: paths.stem, value })) };
  const typed = (slice: Sql | undefined) => slice && (isText(type) ? slice : sql`${slice}::${typeSql(type)}`);
  const inPlace = (source: Source | undefined) =>
    source && (typed(fixedSlice(source, type)) ?? timeSlice(source, type));
  return inPlace(whole) ?? inPlace(folderEnds(samples)) ?? typed(folderSlice(whole, type));
}

/** The ends of the files' folders, which line up where earlier parts, such as a region's name, differ in length. */
function folderEnds(samples: readonly Sample[]): Source | undefined {
  if (samples.some(({ paths: { names, shared } }) => names.some((name) => name.includes("/", shared))))
    return undefined;
  const folders = samples.map(({ paths: { stem }, value }) => ({ stem: stem.slice(0, stem.lastIndexOf("/")), value }));
  const length = shortestOf(folders);
  return {
    sql: sql`right(parse_dirpath(filename, 'forward_slash'), ${length})`,
    samples: folders.map(({ stem, value }) => ({ stem: stem.slice(stem.length - length), value })),
  };
}

function spells(found: string, value: string, type: ColumnType): boolean {
  return found === value || (isInteger(type) && found.replace(/^0+(?=\d)/, "") === value);
}

/** The same characters of every path. */
function fixedSlice({ sql: source, samples }: Source, type: ColumnType): Sql | undefined {
  const width = samples.reduce((widest, { value }) => Math.max(widest, value.length), 0);
  const start = findOffset(samples, width, (found, value) => spells(found, value, type));
  return start === undefined ? undefined : sql`substr(${source}, ${start + 1}, ${width})`;
}

/** The end of the same folder of every path, for values that differ in length. */
function folderSlice({ samples }: Source, type: ColumnType): Sql | undefined {
  const split = samples.map(({ stem, value }) => ({ folders: stem.split("/").slice(0, -1), value }));
  for (const [level, folder] of split[0]?.folders.entries() ?? []) {
    const start = folder.indexOf("=") + 1;
    const fits = split.every(({ folders, value }) => {
      const found = folders[level]?.slice(start);
      return found !== undefined && spells(found, value, type);
    });
    if (fits) return sql`substr(string_split(filename, '/')[${level + 1}], ${start + 1})`;
  }
  return undefined;
}

/** Date and time fields at fixed places, with the same text between them. */
function timeSlice({ sql: source, samples }: Source, { kind }: ColumnType): Sql | undefined {
  if (kind !== "date" && kind !== "timestamp") return undefined;
  if (!samples.every(({ value }) => /^\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?$/.test(value))) return undefined;
  const placed: { code: string; start: number; end: number }[] = [];
  for (const field of TIME_FIELDS) {
    const fieldOf = (value: string) => value.slice(field.start, field.end) || field.absent;
    if (samples.every(({ value }) => fieldOf(value) === field.absent)) continue;
    const width = field.end - field.start;
    const start = findOffset(samples, width, (found, value) => found === fieldOf(value), placed.at(-1)?.end);
    if (start === undefined) return undefined;
    placed.push({ code: field.code, start, end: start + width });
  }
  let format = "";
  for (const [index, { code, end }] of placed.entries()) {
    const next = placed[index + 1]?.start ?? end;
    const between = samples[0]?.stem.slice(end, next) ?? "";
    // strptime treats spaces and percent signs specially.
    if (/[^!-$&-~]/.test(between) || !samples.every(({ stem }) => stem.startsWith(between, end))) return undefined;
    format += code + between;
  }
  const [first, last] = [placed[0], placed.at(-1)];
  if (!first || !last) return undefined;
  const time = sql`strptime(substr(${source}, ${first.start + 1}, ${last.end - first.start}), ${text(format)})`;
  return kind === "date" ? sql`${time}::DATE` : time;
}

function shortestOf(samples: Source["samples"]): number {
  return samples.reduce((length, { stem }) => Math.min(length, stem.length), Number.POSITIVE_INFINITY);
}

function findOffset(
  samples: Source["samples"],
  width: number,
  fits: (found: string, value: string) => boolean,
  from = 0,
): number | undefined {
  const shortest = shortestOf(samples);
  for (let start = from; start + width <= shortest; start++) {
    if (samples.every(({ stem, value }) => fits(stem.slice(start, start + width), value))) return start;
  }
  return undefined;
}
