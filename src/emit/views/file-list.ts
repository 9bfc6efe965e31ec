// Opening a catalog reads every stored path, and each query parses its table's, so lists are stored with their
// shared parts taken out.

import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import { asFolder, folderOf, isS3, S3 } from "../../model/location.ts";
import { sharedStart } from "../../model/path-order.ts";
import type { Partition } from "../../model/snapshot.ts";
import { idPacking } from "./file-ids.ts";

/** A partition's files as DuckDB names them. */
export interface Paths {
  /** What all of them start with. */
  readonly stem: string;
  /** A path is `stem + name.slice(shared)`. */
  readonly names: readonly string[];
  readonly shared: number;
}

/** How a table's paths are written. */
export interface PathStyle {
  readonly proxy: string | undefined;
  /** Prefer the shortest text to the list that binds fastest. */
  readonly compact: boolean;
}

/** A list nested by folder binds more slowly than a flat one, so it is used only where it saves this many bytes a file. */
const BYTES_WORTH_NESTING = 25;

export function pathsOf({ prefix, files }: Partition, proxy: string | undefined): Paths {
  const base = proxy && proxyBase(proxy);
  const names = files.map(({ name }) => (base ? proxied(prefix + name, base) : name));
  // A lone file keeps its own name out of the stem, so that the names can still share an end.
  const start = names.length > 1 ? commonStart(names) : folderOf(names[0] ?? "");
  return { stem: (proxy ? "" : prefix) + start, names, shared: start.length };
}

export function wholePaths({ stem, names, shared }: Paths): string[] {
  return names.map((name) => stem + name.slice(shared));
}

/** The path that the snapshot holds for a reader's `filename`. */
export function originalPath(filename: Sql, proxy: string | undefined): Sql {
  if (!proxy) return filename;
  const base = proxyBase(proxy);
  const key = sql`url_decode(substr(${filename}, ${base.length + 1}))`;
  return sql`CASE WHEN starts_with(${filename}, ${text(base)}) THEN ${text(S3)} || ${key} ELSE ${filename} END`;
}

function proxyBase(proxy: string): string {
  return asFolder(new URL(proxy).href);
}

function proxied(path: string, base: string): string {
  if (!isS3(path)) return path;
  const key = encodeURIComponent(path.slice(S3.length)).replace(/%2F|%3D/g, decodeURIComponent);
  return base + key.replaceAll("*", "%2A");
}

/** A constant expression that gives the list of all these paths. */
export function fileList(groups: readonly Paths[], compact: boolean): Sql {
  const count = groups.reduce((sum, { names }) => sum + names.length, 0);
  if (count <= 2) return sql`[${join(groups.flatMap(wholePaths).map(pattern))}]`;

  const end = commonEnd(groups);
  const allNames = groups.map(({ names }) => names);
  const ids = compact ? idPacking(allNames, end.length) : undefined;
  const cut = ids ? groups.map((group) => withShorterStem(group, end.length + ids.length)) : groups;
  const start = commonStart(cut.map(({ stem }) => stem));
  const folders = cut.map(({ stem }) => stem.slice(start.length));
  const middles = cut.map(({ names, shared }) => {
    const trimmed = names.map((name) => name.slice(shared, name.length - end.length));
    return ids?.pack(trimmed) ?? trimmed;
  });
  const [inner, outer] = separators(
    (candidate) =>
      folders.some((folder) => folder.includes(candidate)) ||
      groups.some(({ names }) => names.some((name) => name.includes(candidate))),
  );
  const split = (parts: readonly string[], separator: string) =>
    sql`string_split(${pattern(parts.join(separator))}, ${text(separator)})`;
  const expand = (list: Sql) =>
    sql`list_transform(${list}, lambda file: concat(${join([pattern(start), ids?.unpack(sql`file`) ?? sql`file`, pattern(end)])}))`;

  const repeated = folders.reduce((sum, { length }, at) => sum + length * ((middles[at]?.length ?? 1) - 1), 0);
  if (repeated <= (compact ? 0 : BYTES_WORTH_NESTING * count)) {
    const rests = middles.map((names, at) => folders[at] + names.join(inner + folders[at]));
    return expand(split(rests, inner));
  }
  const namesByFolder = middles.map((names) => names.join(inner));
  const pairs = sql`list_zip(${split(folders, outer)}, ${split(namesByFolder, outer)})`;
  // Putting each folder back into one long text is quicker than flattening a list for each folder.
  const ofFolder = sql`concat(folder[1], replace(folder[2], ${text(inner)}, concat(${text(inner)}, folder[1])))`;
  const rests = sql`list_aggregate(list_transform(${pairs}, lambda folder: ${ofFolder}), 'string_agg', ${text(inner)})`;
  return expand(sql`string_split(${rests}, ${text(inner)})`);
}

/** The same paths, with a stem that stops short of each name's last characters. */
function withShorterStem({ stem, names, shared }: Paths, length: number): Paths {
  const clear = names.reduce((most, name) => Math.min(most, name.length - length), shared);
  return { stem: stem.slice(0, stem.length - shared + clear), names, shared: clear };
}

/** DuckDB takes each path as a glob, where `a[1]` would read `a1`. A URL is none, and may start `http://[::1]`. */
export function escapeGlob(path: string): string {
  return path.replace(/(?<!^https?:\/\/)[[*?]/g, "[$&]");
}

function pattern(path: string): Sql {
  return text(escapeGlob(path));
}

/** Two characters that the paths lack. */
function separators(isUsed: (character: string) => boolean): [string, string] {
  const free: string[] = [];
  for (let index = 0; free.length < 2; index++) {
    const candidate = "|;,^~"[index] ?? String.fromCodePoint(0xa1 + index);
    if (!isUsed(candidate)) free.push(candidate);
  }
  return free as [string, string];
}

function commonStart(values: readonly string[]): string {
  // What the least and the greatest share, all share. Comparing is much quicker than `startsWith`.
  let [least = "", greatest = ""] = [values[0], values[0]];
  for (const value of values) {
    if (value < least) least = value;
    else if (value > greatest) greatest = value;
  }
  return least === greatest ? least : sharedStart(least, greatest);
}

/** What all the names end with, in whole characters. */
function commonEnd(groups: readonly Paths[]): string {
  let end = groups[0]?.names[0] ?? "";
  for (const { names, shared } of groups) {
    for (const name of names) {
      // V8 compares a slice several times faster than it runs `endsWith`.
      while (end.length > name.length - shared || name.slice(name.length - end.length) !== end) end = end.slice(1);
    }
  }
  return end.replace(/^[\udc00-\udfff]/, "");
}
