import { quotingPatterns } from "../../../model/csv-quoting.ts";
import type { Head } from "./head.ts";

export interface Dialect {
  readonly separator: string;
  readonly escape: string;
}

export interface Row {
  /** Without their quotes, but untrimmed, and with any escapes left in. */
  readonly cells: readonly string[];
  /** The physical line that it starts on, from 1. */
  readonly line: number;
  readonly lineEnd: string;
  readonly quoted: boolean;
  /** It has a quote that never closes, or text after a closing one. */
  readonly broken: boolean;
}

/** Splits a sample as DuckDB will, but keeps what DuckDB hides: line numbers, blank lines and uneven rows. */
export function splitRows({ text, whole }: Head, { separator, escape: escaper }: Dialect, limit = Infinity): Row[] {
  const rows: Row[] = [];
  const patterns = quotingPatterns({ separator, quote: '"', escape: escaper });
  const unquoted = new RegExp(`[^${patterns.separator}\\r\\n]*`, "y");
  const quoted = new RegExp(patterns.inside, "y");
  let [at, line] = [0, 1];
  while (at < text.length && rows.length < limit) {
    const row = { cells: [] as string[], line, lineEnd: "", quoted: false, broken: false };
    do {
      // DuckDB lets one space stand before a quote.
      const open = text[at] === " " ? at + 1 : at;
      let inside: string | undefined;
      if (text[open] === '"') {
        quoted.lastIndex = open + 1;
        inside = quoted.exec(text)?.[0] ?? "";
        const isClosed = text[quoted.lastIndex] === '"';
        at = isClosed ? quoted.lastIndex + 1 : text.length;
        line += inside.match(/\r\n?|\n/g)?.length ?? 0;
        row.quoted = true;
        row.broken ||= !isClosed;
      }
      unquoted.lastIndex = at;
      const rest = unquoted.exec(text)?.[0] ?? "";
      at += rest.length;
      row.broken ||= inside === undefined ? /^ +"/.test(rest) : /[^ ]/.test(rest);
      row.cells.push(inside ?? rest);
    } while (text[at] === separator && ++at);
    row.lineEnd = text.startsWith("\r\n", at) ? "\r\n" : text.charAt(at);
    at += row.lineEnd.length;
    line += 1;
    // The last row of a partial sample may be cut anywhere, even within its line end.
    if (whole || at < text.length) rows.push(row);
  }
  return rows;
}

/** As SQL's `trim` does, which leaves tabs. */
export function trimSpaces(cell: string): string {
  return cell[0] === " " || cell.endsWith(" ") ? cell.replace(/^ +|(?<! ) +$/g, "") : cell;
}

export function isBlank({ cells }: Row): boolean {
  return cells.every((cell) => /^[ \t]*$/.test(cell));
}

/** The width above one that most rows have, and how many have it. Of equals, the one that comes last. */
export function usualWidth(rows: readonly Row[]): { width: number; count: number } {
  const counts = new Map<number, number>();
  let usual = { width: 1, count: 0 };
  for (const row of rows) {
    const width = row.cells.length;
    if (width === 1 || row.broken || isBlank(row)) continue;
    const count = (counts.get(width) ?? 0) + 1;
    counts.set(width, count);
    if (count >= usual.count) usual = { width, count };
  }
  return usual;
}
