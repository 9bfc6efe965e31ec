import type { Column, ColumnType } from "../../../model/columns.ts";
import { CatalogError, UnsupportedError } from "../../../model/errors.ts";
import { repeatedName } from "../../../model/hive-types.ts";
import { foldName } from "../../../model/names.ts";
import { foundIn } from "../../../model/problem.ts";
import type { Note } from "../../../model/snapshot.ts";
import { invalidMetadata } from "./json.ts";

/** A column as some catalog or schema gives it. Working out its type may throw. */
export interface DeclaredColumn {
  readonly name: string;
  readonly comment?: string | undefined;
  readonly type: () => ColumnType;
}

export interface TableColumns {
  readonly columns: readonly Column[];
  readonly keys: readonly Column[];
  readonly notes: readonly Note[];
}

const NOT_FOR_KEYS = new Set<ColumnType["kind"]>(["array", "map", "struct"]);

/** Types a table's columns. One that repeats a key, or whose type cannot be read, keeps its place but is hidden. */
export function tableColumns(
  declaredColumns: readonly DeclaredColumn[],
  declaredKeys: readonly DeclaredColumn[] = [],
): TableColumns {
  const keys = declaredKeys.map(typedKey);
  const keyNames = new Set(keys.map((key) => foldName(key.name)));
  const notes: Note[] = [];
  const columns = declaredColumns.map((declared): Column => {
    try {
      const column = typed(declared);
      return keyNames.has(foldName(column.name)) ? { ...column, hidden: true } : column;
    } catch (error) {
      if (!(error instanceof UnsupportedError)) throw error;
      notes.push({ code: "column-left-out", message: `left out ${error.message}` });
      return { name: declared.name, type: { kind: "string" }, hidden: true };
    }
  });
  const repeated = repeatedName(columns) ?? repeatedName(keys);
  if (repeated !== undefined) {
    throw new CatalogError("duplicate-column", `two columns are called ${JSON.stringify(repeated)}; rename one.`);
  }
  if (columns.every((column) => column.hidden)) {
    throw new UnsupportedError("no-columns", "it has no data column that can be read; declare its columns.");
  }
  return { columns, keys, notes };
}

/** For schemas that list the partition keys among the columns, although the files do not hold them. */
export function splitKeys(declared: readonly DeclaredColumn[], keyNames: readonly string[]): TableColumns {
  const keys = keyNames.map((name) => {
    const key = declared.find((column) => foldName(column.name) === foldName(name));
    if (!key) throw invalidMetadata("the schema", `lacks the partition column ${JSON.stringify(name)}`);
    return key;
  });
  return tableColumns(
    declared.filter((column) => !keys.includes(column)),
    keys,
  );
}

function typedKey(declared: DeclaredColumn): Column {
  const key = typed(declared);
  if (!NOT_FOR_KEYS.has(key.type.kind)) return key;
  throw new CatalogError(
    "invalid-type",
    `partition key ${JSON.stringify(key.name)} has the type ${key.type.kind}; give it a primitive type.`,
  );
}

function typed({ name, comment, type }: DeclaredColumn): Column {
  if (!name) throw new CatalogError("invalid-column", "a column has no name; give it one.");
  try {
    return { name, type: type(), ...(comment && { comment }) };
  } catch (cause) {
    throw foundIn(`column ${JSON.stringify(name)}`, cause);
  }
}
