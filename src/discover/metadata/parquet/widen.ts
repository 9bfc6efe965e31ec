import type { Column, ColumnType } from "../../../model/columns.ts";
import { INTEGER_KINDS } from "../../../model/columns.ts";
import { CatalogError } from "../../../model/errors.ts";
import { describeType } from "../../../model/hive-types.ts";
import { foldName } from "../../../model/names.ts";
import type { StoredScalar } from "../../../model/parquet-types.ts";
import type { Evidence, FileField, FileType } from "./schema.ts";

/** Something that one file holds. */
interface InFile<T> {
  readonly path: string;
  readonly value: T;
}

const INTEGER_DIGITS: Readonly<Record<string, number>> = { tinyint: 3, smallint: 5, int: 10, bigint: 19 };

/** Each type holds every value of those before it. */
const CHAINS: readonly (readonly string[])[] = [
  INTEGER_KINDS,
  ["float", "double"],
  ["date", "timestamp", "timestampns"],
];

/**
 * The union of the files' columns, in order of first appearance and matched in any letter case, each with a type that
 * holds every file's values. Throws, naming two files, where there is none.
 */
export function unionColumns(files: Iterable<{ path: string; fields: readonly FileField[] }>): Column[] {
  const distinct = new Map<readonly FileField[], InFile<readonly FileField[]>>();
  for (const { path, fields } of files) if (!distinct.has(fields)) distinct.set(fields, { path, value: fields });
  return unionFields([...distinct.values()], "");
}

function unionFields(structs: readonly InFile<readonly FileField[]>[], parent: string): Column[] {
  const byName = new Map<string, { name: string; types: InFile<FileType>[] }>();
  for (const { path, value } of structs) {
    for (const { name, type } of value) {
      const field = byName.get(foldName(name)) ?? { name, types: [] };
      field.types.push({ path, value: type });
      byName.set(foldName(name), field);
    }
  }
  return [...byName.values()].map(({ name, types }) => ({ name, type: widen(types, parent + name) }));
}

function widen(all: readonly InFile<FileType>[], column: string): ColumnType {
  const filled = all.filter(({ value }) => !("allNull" in value));
  const types = filled.length > 0 ? filled : all.slice(0, 1);
  const first = types[0] as InFile<FileType>;
  const parts = <T>(pick: (type: FileType) => T | false): InFile<T>[] =>
    types.map((type) => {
      const value = pick(type.value);
      if (value === false) throw conflict(column, first, type);
      return { path: type.path, value };
    });
  const child = (pick: (type: FileType) => FileType | false) => widen(parts(pick), column);

  switch (first.value.kind) {
    case "array":
      return { kind: "array", element: child((type) => type.kind === "array" && type.element) };
    case "map":
      return {
        kind: "map",
        key: child((type) => type.kind === "map" && type.key),
        value: child((type) => type.kind === "map" && type.value),
      };
    case "struct": {
      const structs = parts((type) => type.kind === "struct" && type.fields);
      return { kind: "struct", fields: unionFields(structs, `${column}.`) };
    }
    default: {
      const scalars = parts((type) => type.kind !== "array" && type.kind !== "map" && type.kind !== "struct" && type);
      const widest = scalars.reduce((sofar, next) => {
        const value = widenPair(sofar.value, next.value);
        if (!value) throw conflict(column, scalars.find((one) => !widenPair(one.value, next.value)) ?? sofar, next);
        return { path: sofar.path, value };
      });
      const {
        allNull: _null,
        fitsDouble: _fits,
        unit: _unit,
        int96: _int96,
        shownAsText: _shown,
        ...type
      } = widest.value;
      return type;
    }
  }
}

function widenPair(a: StoredScalar & Evidence, b: StoredScalar & Evidence): (StoredScalar & Evidence) | undefined {
  const inDouble = [a, b].every(fitsDouble);
  const chain = CHAINS.find((kinds) => kinds.includes(a.kind) && kinds.includes(b.kind));
  if (chain) {
    const wider = chain.indexOf(a.kind) > chain.indexOf(b.kind) ? a : b;
    return { ...wider, fitsDouble: inDouble || undefined };
  }
  const [left, right] = [digitsOf(a), digitsOf(b)];
  if (left && right) {
    const scale = Math.max(left.scale, right.scale);
    const precision = Math.max(left.whole, right.whole) + scale;
    return precision <= 38 ? { kind: "decimal", precision, scale } : undefined;
  }
  if (a.kind === b.kind) return a;
  return inDouble ? { kind: "double" } : undefined;
}

function fitsDouble(type: StoredScalar & Evidence): boolean {
  return type.fitsDouble ?? ["tinyint", "smallint", "int", "float", "double"].includes(type.kind);
}

function digitsOf(type: StoredScalar): { whole: number; scale: number } | undefined {
  if (type.kind === "decimal") return { whole: type.precision - type.scale, scale: type.scale };
  const whole = INTEGER_DIGITS[type.kind];
  return whole === undefined ? undefined : { whole, scale: 0 };
}

function conflict(column: string, ...sides: InFile<FileType>[]): CatalogError {
  const found = sides.map(({ path, value }) => `${describeType(value)} in ${path}`).join(" but ");
  return new CatalogError(
    "conflicting-types",
    `column ${column} is ${found}, and no type holds both without loss; rewrite one of them, or leave it out.`,
  );
}
