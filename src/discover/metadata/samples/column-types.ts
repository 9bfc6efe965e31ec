import type { ColumnType, Field } from "../../../model/columns.ts";
import type { Decoding, KeyDecoding } from "../../../model/crawled-formats.ts";
import { groupBy } from "../../../model/group-by.ts";
import type { Note } from "../../../model/snapshot.ts";
import { SPELLINGS, type SpellingName } from "../../../model/spellings.ts";
import { TextFault } from "./head.ts";
import { conventionsOf, MAX_COLUMNS, MAX_FIELDS, type Profile, settleConventions } from "./profile.ts";

/** One column in one file. */
interface FileProfile extends Profile {
  readonly path: string;
  /** Files that were saved differently say nothing about each other's conventions. */
  readonly separator?: string;
}

/** A column's type, and how each file spells it. */
interface Settled {
  readonly type: ColumnType;
  readonly decodings: readonly Decoding[];
}

/** Narrowest first. */
const TYPES = ["boolean", "bigint", "double", "date", "timestamp", "timestampns", "timestamptz"] as const;

/** The union of the files' fields, matched in any letter case, and for each file how it spells each field. */
export function settleFields(
  files: readonly FileProfile[],
  parent: string,
  notes: Note[],
): { fields: Field[]; decodings: KeyDecoding[][] } {
  const byName = new Map<string, { keys: Set<string>; found: (FileProfile & { file: number })[] }>();
  for (const [file, { path, separator, fields = [] }] of files.entries()) {
    for (const [key, profile] of fields) {
      const field = byName.get(key.toLowerCase()) ?? { keys: new Set(), found: [] };
      field.keys.add(key);
      field.found.push({ ...profile, path, separator, file });
      byName.set(key.toLowerCase(), field);
    }
  }
  if (byName.size > MAX_COLUMNS) {
    const fault = `and the files beside it have ${byName.size} columns, and the limit is ${MAX_COLUMNS}`;
    throw new TextFault(`${files[0]?.path} ${fault}; declare the columns that you need.`);
  }
  const decodings = files.map((): KeyDecoding[] => []);
  const fields = [...byName.values()].map(({ keys: spellings, found }, position) => {
    const keys = [...spellings];
    const name = keys[0] || `column${position}`;
    const settled = settleColumn(found, parent + name, notes);
    const byFile = new Map(found.map(({ file }, index) => [file, settled.decodings[index]]));
    for (const [file, list] of decodings.entries())
      list.push({ name: name.toLowerCase(), keys, ...(byFile.get(file) ?? settled.decodings[0]) });
    return { name, type: settled.type };
  });
  return { fields, decodings };
}

function settleColumn(files: readonly FileProfile[], column: string, notes: Note[]): Settled {
  const filled = files.filter(({ fits, element, fields }) => fits ?? element ?? fields);
  if (filled.length > 0 && filled.every(({ element }) => element)) {
    const elements = files.map(({ path, element }) => ({ ...element, path }));
    const { type, decodings } = settleColumn(elements, column, notes);
    return { type: { kind: "array", element: type }, decodings: decodings.map((element) => ({ element })) };
  }
  const keys = new Set(filled.flatMap(({ fields = [] }) => fields.map(([key]) => key)));
  if (filled.every(({ fields }) => fields) && keys.size > 0 && keys.size <= MAX_FIELDS) {
    const { fields, decodings } = settleFields(files, `${column}.`, notes);
    return { type: { kind: "struct", fields }, decodings: decodings.map((list) => ({ fields: list })) };
  }
  const scalars = filled.length > 0 && filled.every(({ fits }) => fits);
  const settled = scalars ? settleScalar(settleAmongLikeFiles(files), column, notes) : undefined;
  return settled ?? { type: { kind: "string" }, decodings: files.map(() => ({})) };
}

function settleAmongLikeFiles(files: readonly FileProfile[]): FileProfile[] {
  const settled = new Map(
    [...groupBy(files, ({ separator }) => separator).values()].flatMap((like) =>
      settleConventions(like).map((profile, index) => [like[index], profile] as const),
    ),
  );
  return files.map((file) => settled.get(file) ?? file);
}

function settleScalar(files: readonly FileProfile[], column: string, notes: Note[]): Settled | undefined {
  const filled = files.filter(({ fits }) => fits);
  const spellingsOf = ({ fits = [] }: Profile, kind: string) => fits.filter((name) => SPELLINGS[name].type === kind);
  const kind = TYPES.find((one) => filled.every((file) => spellingsOf(file, one).length > 0));
  const doubted = filled.find(({ doubt, fits }) => doubt !== undefined && (kind || fits?.length === 0));
  if (doubted) notes.push(keptAsText(doubted, column));
  if (doubted || !kind) return undefined;

  // Files that can share a spelling do, so that they are read together.
  const choices = filled.map((file) => spellingsOf(file, kind));
  const [first] = choices as [SpellingName[]];
  const shared = first.find((name) => choices.every((choice) => choice.includes(name)));
  const nulls = [...new Set(files.flatMap((file) => file.nulls ?? []))].sort();
  if (nulls.length > 0)
    notes.push({ code: "null-words", message: `In ${column}, ${nulls.join(" or ")} is read as NULL.` });
  const decodings = files.map((file) => ({
    spelling: shared ?? spellingsOf(file, kind)[0] ?? first[0],
    ...(nulls.length > 0 && { nulls }),
  }));
  return { type: { kind }, decodings };
}

function keptAsText({ path, doubt, fits }: FileProfile, column: string): Note {
  const start = `${column} stays text, because ${JSON.stringify(doubt)} in ${path}`;
  const conventions = conventionsOf(fits);
  if (conventions.length === 0) {
    return { code: "kept-as-text", message: `${start} is not a plain number or date; mend it, or cast in your query.` };
  }
  const fault = conventions.includes("day-first")
    ? "is ambiguous: the day or the month may come first; write dates as 2024-01-31, or use strptime in your query."
    : "is ambiguous: the mark may start decimals or separate thousands; write numbers as 1234.5, or cast in your query.";
  return { code: "ambiguous-value", message: `${start} ${fault}` };
}
