import { CatalogError } from "../model/errors.ts";

declare const trusted: unique symbol;

/** SQL text. Only this module makes it, so a value that nobody quoted fails to compile. */
export type Sql = string & { readonly [trusted]: true };

/** Joins fragments and numbers: sql`SELECT ${name(column)} FROM ${scan} LIMIT ${10}`. */
export function sql(parts: TemplateStringsArray, ...values: readonly (Sql | number | bigint)[]): Sql {
  return parts.reduce((joined, part, index) => `${joined}${values[index - 1]}${part}`) as Sql;
}

export function join(fragments: readonly Sql[], separator = ", "): Sql {
  // Unlike Array.join, `+` copies nothing, and fragments of many megabytes are nested several levels deep.
  return fragments.reduce(
    (joined, fragment, index) => (index > 0 ? joined + separator + fragment : fragment),
    "",
  ) as Sql;
}

// The duckdb CLI reads a script line by line: it drops a CR before a LF, and forgets the statement so far at a line that
// starts with Ctrl-C. So no fragment holds either one raw.
const CONTROL = /[^ -~\u0080-\uffff]/;
const ESCAPED = /[^ -~\u0080-\uffff]|\\/g;

/** A quoted identifier; several parts make a qualified one. */
export function name(...parts: readonly string[]): Sql {
  for (const part of parts) {
    if (part === "") throw new CatalogError("invalid-name", "A name is empty, which DuckDB refuses; give it one.");
    if (CONTROL.test(part.replace(/[\t\n]/g, ""))) throw unspeakable(part, "a control character");
  }
  return parts.map((part) => `"${part.replaceAll('"', '""')}"`).join(".") as Sql;
}

/** A string literal, or NULL. */
export function text(value: string | null | undefined): Sql {
  if (value === null || value === undefined) return "NULL" as Sql;
  const quoted = value.replaceAll("'", "''");
  if (!CONTROL.test(value)) return `'${quoted}'` as Sql;
  if (value.includes("\0")) throw unspeakable(value, "a NUL character");
  return `E'${quoted.replace(ESCAPED, (found) => `\\x${found.charCodeAt(0).toString(16).padStart(2, "0")}`)}'` as Sql;
}

type Nested = string | null | readonly Nested[] | ReadonlyMap<string, Nested> | { readonly [field: string]: Nested };

/** A list, map or struct as one string for DuckDB to cast, which binds far faster than a constructor call for each. */
export function castText(value: Nested): Sql {
  const spell = (item: Nested): string => {
    if (item === null) return "NULL";
    if (typeof item === "string") return /^(?!null$)\w+$/i.test(item) ? item : `"${item.replace(/["\\]/g, "\\$&")}"`;
    if (Array.isArray(item)) return `[${item.map(spell).join(", ")}]`;
    const [entries, sign] = item instanceof Map ? [[...item], "="] : [Object.entries(item), ": "];
    return `{${entries.map(([key, entry]) => spell(key) + sign + spell(entry)).join(", ")}}`;
  };
  return text(spell(value));
}

/** A literal for COMMENT ON, where DuckDB 2.0 reads no escapes. Control characters but tab and LF become spaces. */
export function prose(value: string): Sql {
  const plain = value.replaceAll("\r\n", "\n").replace(/[^\t\n -~\u0080-\uffff]/g, " ");
  return `'${plain.replaceAll("'", "''")}'` as Sql;
}

/** A fragment as a string literal for `query()`, dollar-quoted so that it stays readable. */
export function deferred(fragment: Sql): Sql {
  let tag = "$sql";
  while (fragment.includes(tag)) tag += "_";
  return `${tag}$${fragment}${tag}$` as Sql;
}

/** A one-line comment. */
export function remark(value: string): Sql {
  return `-- ${value.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, " ")}` as Sql;
}

/** SQL that DuckDB itself printed, or that the caller wrote to be run. Never text from a catalog. */
export function verbatim(statement: string): Sql {
  return statement as Sql;
}

function unspeakable(value: string, what: string): CatalogError {
  const shown = JSON.stringify(value.slice(0, 200));
  return new CatalogError("invalid-text", `${shown} holds ${what}, which SQL text cannot; remove it at the source.`);
}
