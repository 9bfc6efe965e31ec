// The list of a SELECT, and the columns that it gives.
import { join, name, type Sql, sql } from "../../duckdb/sql.ts";
import { MOST_OUTPUT_CHARACTERS, pastLimit } from "../limits.ts";
import { prunable } from "../pruning.ts";
import { USES, type Value } from "../value.ts";
import { columnValue, type Output, type Rows, type Session, tableAlias } from "./scope.ts";

export interface Item {
  readonly name: string | undefined;
  readonly value: Value;
}

/** `keepsClocks` adds a column for each time whose zone varies by row, for an outer query to read. */
export function selectList(items: readonly Item[], keepsClocks: boolean): { list: Sql; outputs: Output[] } {
  const length = items.reduce((sum, { value }) => sum + value.sql.length, 0);
  if (length > MOST_OUTPUT_CHARACTERS) throw pastLimit("The length of the translation", MOST_OUTPUT_CHARACTERS);
  const taken = new Map<string, number>();
  const unique = (wanted: string): string => {
    const earlier = taken.get(wanted.toLowerCase()) ?? 0;
    taken.set(wanted.toLowerCase(), earlier + 1);
    return earlier > 0 ? unique(`${wanted}_${earlier}`) : wanted;
  };
  const outputs = items.map(({ name: given, value: { type, uses, clock } }, index): Output => {
    const column = unique(given ?? `_col${index}`);
    const hasClock = keepsClocks && clock && type.kind === "timestamptz" && type.zone === undefined;
    const output = { name: column, athenaName: given?.toLowerCase(), type, partitionKey: uses === USES.partitionKey };
    return hasClock ? { ...output, clock: unique(`${column}$clock`) } : output;
  });
  const columns = items.map(({ value }, index) => sql`${value.sql} AS ${name((outputs[index] as Output).name)}`);
  const clocks = outputs.flatMap(({ clock }, index) =>
    clock ? [sql`${(items[index] as Item).value.clock?.sql as Sql} AS ${name(clock)}`] : [],
  );
  return { list: join([...columns, ...clocks], ",\n  "), outputs };
}

/** The same rows with each column converted or renamed. It adds no SELECT where nothing changes. */
export function projected(rows: Rows, session: Session, change: (item: Item, index: number) => Item): Rows {
  const alias = tableAlias(session);
  const before = rows.outputs.map((output) => ({ name: output.name, value: columnValue(alias, output) }));
  const after = before.map((item, index) => {
    const { name: renamed, value } = change(item, index);
    return { name: renamed, value: value.sql === item.value.sql ? value : prunable({ ...value, prunes: false }) };
  });
  const { list, outputs } = selectList(after, false);
  const isSame = before.every(
    (item, index) => item.name === after[index]?.name && item.value.sql === after[index].value.sql && !item.value.clock,
  );
  return { sql: isSame ? rows.sql : sql`SELECT ${list}\nFROM (${rows.sql}) AS ${alias}`, outputs };
}
