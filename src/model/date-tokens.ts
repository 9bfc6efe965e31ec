/** A part of a Java or Joda date pattern. */
export interface DateToken {
  /** `letters` is a run of one letter, such as `MM`; `quoted` is fixed text, unquoted; `sign` is any other character. */
  readonly kind: "letters" | "quoted" | "sign";
  readonly text: string;
}

/** Splits a pattern such as `yyyy-MM-dd'T'HH`. Two quotes stand for one, and a quote that is never closed is a sign. */
export function dateTokens(pattern: string): DateToken[] {
  return [...pattern.matchAll(/'((?:[^']|'')*)'|([a-zA-Z])\2*|./gsu)].map(([text, quoted, letter]) => {
    if (quoted !== undefined) return { kind: "quoted", text: quoted.replaceAll("''", "'") || "'" };
    return { kind: letter ? "letters" : "sign", text };
  });
}
