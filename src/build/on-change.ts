import type { SourceTable } from "../discover/sources/source.ts";
import type { Column } from "../model/columns.ts";
import type { TableDefinition } from "../model/definition.ts";
import type { ErrorCode } from "../model/error-codes.ts";
import { CatalogError } from "../model/errors.ts";
import { traitsOf } from "../model/format-traits.ts";
import { foldName } from "../model/names.ts";
import type { TableSnapshot } from "../model/snapshot.ts";

/**
 * What a rebuild does when a table's columns changed. `always` follows the source, `new-columns` does so only when
 * columns were added and none was dropped or retyped, and `never` keeps the existing columns.
 */
export type OnChange = "always" | "new-columns" | "never";

const nameOf = (column: Column) => foldName(column.name);
const shapeOf = (column: Column) => JSON.stringify([nameOf(column), column.type]);
const shapesOf = (columns: readonly Column[]) => columns.filter((column) => !column.hidden).map(shapeOf);
const same = (a: readonly Column[], b: readonly Column[]) => shapesOf(a).join() === shapesOf(b).join();

function keepsColumns(old: TableDefinition, current: TableDefinition, onChange: OnChange): boolean {
  if (onChange === "always" || (same(old.columns, current.columns) && same(old.keys, current.keys))) return false;
  if (onChange === "never") return true;
  const before = shapesOf([...old.columns, ...old.keys]);
  const after = new Set(shapesOf([...current.columns, ...current.keys]));
  return after.size <= before.length || !before.every((shape) => after.has(shape));
}

/** Whether the old columns would still find their own values in the files. */
function readsAlike(old: readonly Column[], { format, columns }: TableDefinition): boolean {
  const { columnsBy } = traitsOf(format);
  if (columnsBy !== "position") return columnsBy === "name";
  const positions = new Map(columns.map((column, index) => [nameOf(column), index]));
  return old.every((column, index) => (positions.get(nameOf(column)) ?? index) === index);
}

function keptColumns(old: readonly Column[], current: TableDefinition): readonly Column[] {
  if (readsAlike(old, current)) return old;
  const wanted = new Set(shapesOf(old));
  const columns = current.columns.map((column) => (wanted.has(shapeOf(column)) ? column : { ...column, hidden: true }));
  if (shapesOf(columns).length === wanted.size) return columns;
  throw cannotKeep("columns-changed", "its files no longer have the existing columns");
}

function cannotKeep(code: ErrorCode, why: string): CatalogError {
  return new CatalogError(code, `${why}, so those cannot be kept; build once with --on-change always.`);
}

/** Lists a table, and gives it its `old` columns where `onChange` says so. */
export async function listOnChange(
  table: SourceTable,
  old: TableDefinition | undefined,
  onChange: OnChange,
  list: (table: SourceTable) => Promise<TableSnapshot>,
): Promise<TableSnapshot> {
  let listed = await list(table);
  const current = listed.definition;
  if (!old || !keepsColumns(old, current, onChange)) return listed;
  // Partition values are spelt by their key's type, so a retyped key needs a listing of its own.
  const retyped = !same(old.keys, current.keys) && old.keys.map(nameOf).join() === current.keys.map(nameOf).join();
  if (retyped && !table.listed) listed = await list({ ...table, definition: { ...table.definition, keys: old.keys } });
  if (!same(old.keys, listed.definition.keys)) {
    throw cannotKeep("keys-changed", "its partition keys are no longer the existing ones");
  }
  const note = {
    code: "columns-kept",
    message: `its columns changed at the source; --on-change ${onChange} keeps the existing ones.`,
  };
  const definition = { ...listed.definition, columns: keptColumns(old.columns, listed.definition) };
  return { ...listed, definition, notes: [...listed.notes, note] };
}
