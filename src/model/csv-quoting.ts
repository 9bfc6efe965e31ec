// How quotes work in CSV. The patterns mean the same to JavaScript, which samples crawled files, and to DuckDB's RE2.

export interface Quoting {
  readonly separator: string;
  readonly quote: string;
  /** The quote itself where quotes are only ever doubled. */
  readonly escape: string;
  /** OpenCSVSerde's way: a quote may be doubled or escaped, and an escape is dropped wherever it stands. */
  readonly openCsv?: boolean;
}

/** Patterns for the three characters, and for one field. */
export function quotingPatterns(quoting: Quoting) {
  const separator = patternOf(quoting.separator);
  const quote = patternOf(quoting.quote);
  const escaper = patternOf(quoting.escape);
  const plain = `[^${quote}${escaper}]*`;
  const [doubled, escaped] = [`${quote}${quote}`, `${escaper}[\\s\\S]`];
  const pair = escaper === quote ? doubled : quoting.openCsv ? `${escaped}|${doubled}` : escaped;
  const inside = `${plain}(?:(?:${pair})${plain})*`;
  return {
    separator,
    quote,
    escaper,
    /** What stands between a field's quotes. */
    inside,
    quoted: `${quote}${inside}${quote}`,
    /** A quoted field with no quote or escape inside. */
    plainlyQuoted: `${quote}${plain}${quote}`,
    /** A field with no quote or escape at all. */
    bare: `[^${separator}${quote}${escaper}]*`,
  };
}

/** One character, inside a class or outside. */
function patternOf(character: string): string {
  const code = character.charCodeAt(0);
  return code < 0x80 ? `\\x${code.toString(16).padStart(2, "0")}` : character;
}
