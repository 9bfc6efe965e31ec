import { join, name, type Sql, sql } from "../duckdb/sql.ts";
import { CatalogError } from "../model/errors.ts";
import { foldName } from "../model/names.ts";
import type { BuiltCatalog } from "./built-catalog.ts";
import { DUCKDB, DUCKDB_IN_MILLISECONDS, TRINO } from "./checksum/dialects.ts";
import type { SideColumn, Sides } from "./checksum/side.ts";
import { holdsMilliseconds, parseValueType } from "./checksum/value-types.ts";
import type { Remote } from "./remote/remote.ts";
import type { ScanBudget } from "./remote/scan-budget.ts";
import type { Subject } from "./subjects.ts";

export interface Engines {
  readonly catalog: BuiltCatalog;
  readonly remote: Pick<Remote, "name" | "dataSource">;
  readonly budget: ScanBudget;
}

export interface OpenSides extends Sides {
  /** The columns that just one side has, and that are therefore not compared. */
  readonly unmatched: { readonly catalog: readonly string[]; readonly remote: readonly string[] };
}

/** `sidesOf` sends this many queries that scan nothing. */
export const QUERIES_FOR_COLUMNS = 2;

/** Asks each engine for the subject's columns, and matches them by name. */
export async function sidesOf(subject: Subject, { catalog, remote, budget }: Engines): Promise<OpenSides> {
  const local = name(...subject.local);
  const described = await catalog.run(sql`SELECT column_name, column_type FROM (DESCRIBE ${local})`);
  const ours = described
    .map(([column = "", type = ""]): SideColumn => ({ name: column, type: parseValueType(type) }))
    .filter((column) => column.name !== subject.addedColumn);
  const from = name(remote.dataSource, ...subject.source);
  const theirs = await remoteColumns(sql`${from} WHERE ${subject.slices[0]?.where(TRINO) ?? sql`true`}`, budget);

  const theirsByName = new Map(theirs.map((column) => [foldName(column.name), column]));
  const pairs = ours.flatMap((own) => {
    const other = theirsByName.get(foldName(own.name));
    return other ? [{ own, other }] : [];
  });
  if (pairs.length === 0) {
    throw new CatalogError("columns-changed", `${remote.name} gives it none of the catalog's columns; rebuild.`);
  }
  const roughDoubles = subject.kind === "view";
  return {
    catalog: {
      dialect: DUCKDB,
      from: local,
      columns: pairs.map(({ own, other }) =>
        holdsMilliseconds(other.type) ? { ...own, rounding: DUCKDB_IN_MILLISECONDS } : own,
      ),
      roughDoubles,
      run: (query) => catalog.run(query),
    },
    remote: {
      dialect: TRINO,
      from,
      columns: pairs.map(({ other }) => other),
      roughDoubles,
      run: async (query, bytes) => (await budget.run(query, bytes)).rows,
    },
    unmatched: {
      catalog: ours.filter((column) => !pairs.some(({ own }) => own === column)).map((column) => column.name),
      remote: theirs.filter((column) => !pairs.some(({ other }) => other === column)).map((column) => column.name),
    },
  };
}

/** Athena describes a result's nested types only as `array` or `row`, so a second query asks for them in full. */
async function remoteColumns(source: Sql, budget: ScanBudget): Promise<SideColumn[]> {
  const noRows = sql`SELECT * FROM ${source} LIMIT 0`;
  const { names } = await budget.run(noRows, 0);
  const types = names.map((column) => sql`typeof(found.${name(column)})`);
  const query = sql`SELECT ${join(types)} FROM (VALUES (1)) LEFT JOIN (${noRows}) AS found ON true`;
  const [printed = []] = (await budget.run(query, 0)).rows;
  return names.map((column, index) => ({ name: column, type: parseValueType(printed[index] ?? "") }));
}
