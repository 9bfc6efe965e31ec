export type JsonObject = Readonly<Record<string, unknown>>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

/** Where the JSON object or array that opens at `start` ends; undefined if the text ends first. */
export function endOfJson(text: string, start: number): number | undefined {
  const [open, close] = text[start] === "{" ? "{}" : "[]";
  let depth = 0;
  let quoted = false;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (character === '"') quoted = !quoted;
    else if (quoted) index += character === "\\" ? 1 : 0;
    else if (character === open) depth++;
    else if (character === close && --depth === 0) return index + 1;
  }
  return undefined;
}
