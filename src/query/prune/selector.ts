import pLimit from "p-limit";
import { openSqlRunner, type RunSql } from "../../duckdb/run-sql.ts";
import { join, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { UsageError } from "../../model/errors.ts";
import type { Partition } from "../../model/snapshot.ts";
import type { Evaluation, KeyFilter } from "./key-filter.ts";
import { slotName } from "./key-logic.ts";

/** A partition, or one that may exist. */
export type KeyRow = Pick<Partition, "values" | "time">;

export interface Selector {
  /** The time zones for which the choice holds. */
  readonly zones: readonly string[];
  /** The rows that may meet a filter. They stay loaded in the engine for as long as the array lives. */
  select<T extends KeyRow>(rows: readonly T[], filter: KeyFilter, evaluation?: Evaluation): Promise<readonly T[]>;
}

export interface SelectorOptions {
  /** The `TimeZone` of the DuckDB that will run the query. The default is this machine's. */
  readonly timeZone?: string;
  /** The query will run on a DuckDB that we do not set up. With no `timeZone`, the choice then holds in UTC too. */
  readonly portable?: boolean;
}

export const UTC_NAMES = ["UTC", "Etc/UTC", "GMT", "Etc/GMT"];

/** The DuckDB that reads queries and filters partitions. */
export interface Evaluator {
  readonly runSql: RunSql;
  readonly selector: Selector;
  close(): Promise<void>;
}

export async function openEvaluator(options: SelectorOptions = {}): Promise<Evaluator> {
  const { runSql, close } = await openSqlRunner();
  try {
    return { runSql, selector: await openSelector(runSql, options), close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** The selector changes the engine's time zone as it works, so nothing else may rely on that setting. */
async function openSelector(runSql: RunSql, options: SelectorOptions): Promise<Selector> {
  const setZone = (zone: string) => runSql(sql`SET TimeZone = ${text(zone)}`);
  const { timeZone, portable } = options;
  if (timeZone !== undefined) {
    await setZone(timeZone).catch((cause) => {
      throw new UsageError(`"${timeZone}" is not a time zone; give a name such as UTC or Europe/Paris.`, { cause });
    });
  }
  const ownZone = String((await runSql("SELECT current_setting('TimeZone')"))[0]?.[0]);
  const zones = portable && timeZone === undefined && !UTC_NAMES.includes(ownZone) ? [ownZone, "UTC"] : [ownZone];

  const inTurn = pLimit(1);
  const loaded = new WeakMap<object, Sql>();
  // A drop fails only once the engine is closed, and the table has then gone with it.
  const unused = new FinalizationRegistry<Sql>((table) => runSql(sql`DROP TABLE ${table}`).catch(() => {}));
  let tables = 0;

  async function load(rows: readonly KeyRow[], { types }: KeyFilter): Promise<Sql> {
    const table = name(`partitions${tables++}`);
    const columns = types.map((type, slot) => {
      const cell = sql`cells[${slot + 2}]`;
      const value =
        slot < types.length - 1 ? sql`TRY_CAST(${cell} AS ${typeSql(type)})` : sql`epoch_ms(${cell}::BIGINT)`;
      return sql`${value} AS ${name(slotName(slot))}`;
    });
    await runSql(
      sql`CREATE TABLE ${table} AS SELECT cells[1]::INTEGER AS id, ${join(columns)}
          FROM unnest(from_json($1::VARCHAR, '[["VARCHAR"]]')) loaded(cells)`,
      // An Iceberg table's values go on past its keys.
      JSON.stringify([[-1], ...rows.map((row, id) => [id, ...row.values.slice(0, types.length - 1), row.time])]),
    );
    loaded.set(rows, table);
    unused.register(rows, table);
    return table;
  }

  async function matching<T extends KeyRow>(rows: readonly T[], filter: KeyFilter, query: Sql) {
    const table = loaded.get(rows) ?? (await load(rows, filter));
    const kept = new Set<unknown>();
    for (const zone of filter.zoned ? zones : [ownZone]) {
      if (zones.length > 1) await setZone(zone);
      // TRY does not catch every kind of error. When in doubt, a file is kept.
      const result = await runSql(sql`WITH candidates AS (FROM ${table}) FROM (${query})`).catch(() => {});
      if (!result) return rows;
      for (const [id] of result) kept.add(id);
    }
    return rows.filter((_, id) => kept.has(id));
  }

  return {
    zones,
    async select(rows, filter, evaluation) {
      const query = filter.sql(evaluation);
      return query && rows.length > 0 ? inTurn(() => matching(rows, filter, query)) : rows;
    },
  };
}
