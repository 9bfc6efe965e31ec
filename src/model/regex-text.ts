/** A pattern that matches just this text, in JavaScript and in DuckDB's RE2. Node 20 lacks `RegExp.escape`. */
export function escapeRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
