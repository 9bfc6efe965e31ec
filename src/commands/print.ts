import { once } from "node:events";
import stringWidth from "string-width";

const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
const PLAIN_ASCII = /^[ -~]*$/;
/** One long cell may overflow its column, but does not pad every other row to its width. */
const WIDEST_COLUMN = 120;

const unicodeEscape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Text from a catalog as one line that cannot move the cursor, recolour the terminal or reverse what follows. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => ESCAPES[character] ?? unicodeEscape(character));
}

/** Lines as one printable text, with a line break after each. */
export function asLines(lines: readonly string[]): string {
  return lines.map((line) => `${printable(line)}\n`).join("");
}

/** The first `most` items, and then one that counts the rest: `and 3 more`, followed by `advice`. */
export function firstFew(items: readonly string[], most: number, advice = ""): readonly string[] {
  if (items.length <= most) return items;
  return [...items.slice(0, most), `and ${formatCount(items.length - most)} more${advice}`];
}

/** `1,204`, or with a noun `1 file` and `1,204 files`. */
export function formatCount(count: number | bigint, noun?: string, plural = `${noun}s`): string {
  const digits = count.toLocaleString("en-US");
  return noun === undefined ? digits : `${digits} ${Number(count) === 1 ? noun : plural}`;
}

/** `512 B`, `1.5 MB`, `120 GB`, in powers of 1,000. */
export function formatBytes(bytes: number): string {
  let size = bytes;
  for (const unit of ["B", "kB", "MB", "GB", "TB"]) {
    if (size < 999.5) return `${size.toFixed(unit !== "B" && size < 9.95 ? 1 : 0)} ${unit}`;
    size /= 1000;
  }
  return `${size.toFixed(1)} PB`;
}

/** `340 ms`, `2.5 s`, `3 min 20 s`, `2 h 5 min`, `3 d`. */
export function formatDuration(milliseconds: number): string {
  if (milliseconds < 999.5) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 59_950) return `${(milliseconds / 1000).toFixed(1)} s`;
  const seconds = Math.round(milliseconds / 1000);
  const twoUnits = (total: number, per: number, large: string, small: string) =>
    `${Math.floor(total / per)} ${large}${total % per ? ` ${total % per} ${small}` : ""}`;
  if (seconds < 3600) return twoUnits(seconds, 60, "min", "s");
  if (seconds < 86_400) return twoUnits(Math.floor(seconds / 60), 60, "h", "min");
  return twoUnits(Math.floor(seconds / 3600), 24, "d", "h");
}

/** Aligned lines under a ruled heading, each ending in a line break. `right` holds the indexes of numeric columns. */
export function formatTable(
  heading: readonly string[],
  rows: readonly (readonly string[])[],
  { right = [] }: { readonly right?: readonly number[] } = {},
): string {
  const widthOf = (cell: string) => (PLAIN_ASCII.test(cell) ? cell.length : stringWidth(cell));
  const lines = [heading, ...rows].map((row) => row.map(printable));
  const widths = heading.map((_, column) =>
    lines.reduce((widest, row) => Math.max(widest, Math.min(WIDEST_COLUMN, widthOf(row[column] ?? ""))), 0),
  );
  const align = (cell: string, column: number) => {
    const gap = " ".repeat(Math.max(0, (widths[column] ?? 0) - widthOf(cell)));
    return right.includes(column) ? gap + cell : cell + gap;
  };
  const rule = widths.map((width) => "-".repeat(width));
  return lines
    .toSpliced(1, 0, rule)
    .map((row) => `${row.map(align).join("  ").trimEnd()}\n`)
    .join("");
}

/** Writes a result to stdout as it is, waiting whenever a pipe is full. */
export async function writeOut(output: string | Iterable<string> | AsyncIterable<string>): Promise<void> {
  for await (const chunk of typeof output === "string" ? [output] : output) {
    if (!process.stdout.write(chunk)) await once(process.stdout, "drain");
  }
}

/** Writes a value to stdout as indented JSON. */
export function writeJson(value: unknown): Promise<void> {
  return writeOut(`${JSON.stringify(value, null, 2)}\n`);
}

/** Writes lines of progress or advice to stderr, each made printable. */
export function writeNote(...lines: readonly string[]): void {
  process.stderr.write(asLines(lines));
}
