import { foldName } from "../model/names.ts";

/** A word, literal or sign of a query. Tokens only say where a node of the syntax tree starts and ends. */
export interface Token {
  readonly text: string;
  /** Offsets into the JavaScript string. */
  readonly start: number;
  readonly end: number;
  /** The offset that DuckDB's tree gives: UTF-8 bytes, with one byte for each Unicode space between tokens. */
  readonly location: number;
}

const SPACE = String.raw`\t-\r \u00a0\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff`;
const LETTER = String.raw`(?![${SPACE}])[\w\u0080-\uffff]`;
const TOKEN = new RegExp(
  [
    `(?<space>[${SPACE}]+)`,
    String.raw`(?<comment>--[^\n\r]*|/\*)`,
    String.raw`[eE](?:'[^'\\]*(?:\\.[^'\\]*)*')+`,
    `(?:'[^']*')+`,
    `(?:"[^"]*")+`,
    String.raw`\$(?<tag>(?!\d)(?:${LETTER})*)\$.*?\$\k<tag>\$`,
    String.raw`${LETTER}(?:${LETTER}|\$)*`,
    ".",
  ].join("|"),
  "sy",
);

export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  for (let start = 0, location = 0; start < source.length; ) {
    TOKEN.lastIndex = start;
    const { space, comment } = TOKEN.exec(source)?.groups ?? {};
    const end = comment === "/*" ? commentEnd(source, start) : TOKEN.lastIndex;
    const text = source.slice(start, end);
    if (!space && !comment) tokens.push({ text, start, end, location });
    location += space ? text.length : Buffer.byteLength(text);
    start = end;
  }
  return tokens;
}

/** The database and table of the first `FROM glue.database.table`. It is a guess: only the syntax tree can tell. */
export function firstGlueTable(source: string): [string, string] | undefined {
  const words = tokenize(source).map(nameIn);
  const at = words.findIndex((word, at) => word === "from" && words[at + 1] === "glue");
  const [dot, database, nextDot, table] = words.slice(at + 2);
  return at >= 0 && dot === "." && nextDot === "." && database && table ? [database, table] : undefined;
}

/** Block comments nest. */
function commentEnd(source: string, start: number): number {
  const mark = /\/\*|\*\//g;
  mark.lastIndex = start;
  for (let depth = 0, match = mark.exec(source); match; match = mark.exec(source)) {
    depth += match[0] === "/*" ? 1 : -1;
    if (depth === 0) return mark.lastIndex;
  }
  return source.length;
}

/** The folded name that a token spells. */
export function nameIn(token: Token | undefined): string {
  const text = token?.text ?? "";
  return foldName(text.startsWith('"') ? text.slice(1, -1).replaceAll('""', '"') : text);
}
