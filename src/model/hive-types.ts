import type { ColumnType, Field, PrimitiveKind } from "./columns.ts";
import { HIVE_KINDS } from "./columns.ts";
import { CatalogError, UnsupportedError } from "./errors.ts";
import { foldName } from "./names.ts";

const MAX_TYPE_DEPTH = 32;

/** Hive's names, then those that other writers put into Glue. */
const PRIMITIVES = new Map<string, PrimitiveKind>([
  ...HIVE_KINDS.map((kind) => [kind, kind] as const),
  ["integer", "int"],
  ["byte", "tinyint"],
  ["short", "smallint"],
  ["long", "bigint"],
  ["real", "float"],
  ["double precision", "double"],
  ["varbinary", "binary"],
  ["varchar", "string"],
  ["char", "string"],
  ["timestamp_ntz", "timestamp"],
  ["timestamp_ns", "timestampns"],
  ["timestamptz", "timestamptz"],
  ["timestamp with time zone", "timestamptz"],
  ["timestamp with local time zone", "timestamptz"],
  ["time", "time"],
  ["uuid", "uuid"],
]);

/** Types that catalogs hold and Athena does not read. */
const UNREADABLE = /^(void|null|unknown|choice|set|uniontype|variant|interval.*)$/;

const NEAREST_IN_HIVE: Partial<Record<PrimitiveKind, string>> = {
  timestamptz: "timestamp",
  timestampns: "timestamp",
  time: "string",
  uuid: "string",
};

const WORDS = /[a-z_]\w*(?:\s+[a-z_]\w*)*/iy;
const SIZES = /\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\)/y;
const QUOTED_FIELD = /`((?:[^`]|``)+)`\s*:/y;
// Crawlers copy JSON keys such as `aws:region` as they are, so a name runs up to the last colon.
const PLAIN_FIELD = /([^<>,`]+):/y;
const SPACE = /\s*/y;

/**
 * Parses a type as Glue holds it, such as `array<struct<id:bigint,tags:map<string,string>>>`. Field names become
 * lower case, as in Athena, unless they stand in back-ticks. Throws UnsupportedError for a type that is well formed
 * but cannot be read.
 */
export function parseHiveType(text: string): ColumnType {
  const primitive = PRIMITIVES.get(text);
  return primitive ? { kind: primitive } : parseType(text);
}

function parseType(text: string): ColumnType {
  let position = 0;

  function invalid(fault: string): CatalogError {
    const shown = JSON.stringify(text.length > 120 ? `${text.slice(0, 120)}...` : text);
    return new CatalogError("invalid-type", `${shown} is not a valid type: ${fault}; correct the column's type.`);
  }

  function take(pattern: RegExp): RegExpExecArray | null {
    SPACE.lastIndex = position;
    SPACE.test(text);
    position = pattern.lastIndex = SPACE.lastIndex;
    const match = pattern.exec(text);
    if (match) position = pattern.lastIndex;
    return match;
  }

  function expect(pattern: RegExp, what: string): RegExpExecArray {
    const match = take(pattern);
    if (!match) throw invalid(`expected ${what} at character ${position + 1}`);
    return match;
  }

  function field(depth: number): Field {
    const name =
      take(QUOTED_FIELD)?.[1]?.replaceAll("``", "`") ??
      expect(PLAIN_FIELD, "a field's name and a colon")[0].slice(0, -1).trim().toLowerCase();
    return { name, type: type(depth) };
  }

  function container(kind: "array" | "map" | "struct", depth: number): ColumnType {
    assertTypeDepth(depth);
    if (kind === "array") return { kind, element: type(depth) };
    if (kind === "map") {
      const key = type(depth);
      expect(/,/y, '","');
      return { kind, key, value: type(depth) };
    }
    const fields = take(/(?=>)/y) ? [] : [field(depth)];
    while (take(/,/y)) fields.push(field(depth));
    return structOf(fields);
  }

  function type(depth: number): ColumnType {
    const word = expect(WORDS, "a type's name")[0].toLowerCase().replace(/\s+/g, " ");
    if (word === "array" || word === "map" || word === "struct") {
      expect(/</y, '"<"');
      const parsed = container(word, depth + 1);
      expect(/>/y, '">"');
      return parsed;
    }
    if (UNREADABLE.test(word)) throw unreadableType(`the type ${word}`);
    const [, size, scale] = take(SIZES) ?? [];
    if (word === "decimal" || word === "numeric") {
      const decimal = { kind: "decimal", precision: Number(size ?? 10), scale: Number(scale ?? 0) } as const;
      if (decimal.precision >= Math.max(1, decimal.scale) && decimal.precision <= 38) return decimal;
      throw invalid("a decimal's precision is 1 to 38, and its scale at most its precision");
    }
    const kind = PRIMITIVES.get(word);
    if (!kind) throw invalid(`no type is called "${word}"`);
    if (size === undefined || (word === "timestamp" && scale === undefined)) return { kind };
    if ((word === "varchar" || word === "char") && scale === undefined && Number(size) > 0) {
      return { kind: word, length: Number(size) };
    }
    throw invalid(`${word} cannot have this size`);
  }

  const parsed = type(0);
  expect(/$/y, "the end");
  return parsed;
}

/** The type as Glue and Athena's DDL spell it. One that Hive lacks becomes the nearest that it has. */
export function formatHiveType(type: ColumnType): string {
  return spell(type, NEAREST_IN_HIVE);
}

/** The type for people to read: Hive's notation, with the true names of those that Hive lacks. */
export function describeType(type: ColumnType): string {
  return spell(type, {});
}

function spell(type: ColumnType, names: typeof NEAREST_IN_HIVE): string {
  switch (type.kind) {
    case "decimal":
      return `decimal(${type.precision},${type.scale})`;
    case "varchar":
    case "char":
      return `${type.kind}(${type.length})`;
    case "array":
      return `array<${spell(type.element, names)}>`;
    case "map":
      return `map<${spell(type.key, names)},${spell(type.value, names)}>`;
    case "struct":
      return `struct<${type.fields.map((field) => `${fieldName(field.name)}:${spell(field.type, names)}`).join(",")}>`;
    default:
      return names[type.kind] ?? type.kind;
  }
}

function fieldName(name: string): string {
  return /^[a-z][a-z\d_]*$/.test(name) ? name : `\`${name.replaceAll("`", "``")}\``;
}

/** A struct that DuckDB can hold: it has fields, and their names differ by more than case. */
export function structOf(fields: readonly Field[]): ColumnType {
  if (fields.length === 0) throw unreadableType("a struct with no fields");
  const repeated = repeatedName(fields);
  if (repeated !== undefined) throw unreadableType(`a struct with two fields called ${JSON.stringify(repeated)}`);
  return { kind: "struct", fields };
}

/** The first name that stands twice, in any case. */
export function repeatedName(fields: readonly Field[]): string | undefined {
  const seen = new Set<string>();
  for (const { name } of fields) {
    if (seen.has(foldName(name))) return name;
    seen.add(foldName(name));
  }
  return undefined;
}

export function unreadableType(what: string): UnsupportedError {
  return new UnsupportedError("unsupported-type", `${what} cannot be read; give the column another type.`);
}

/** `depth` counts the arrays, maps and structs around a value. */
export function assertTypeDepth(depth: number): void {
  if (depth <= MAX_TYPE_DEPTH) return;
  throw new CatalogError(
    "type-too-deep",
    `the type nests more than ${MAX_TYPE_DEPTH} levels deep, which is the limit; declare its inner levels as string.`,
  );
}
