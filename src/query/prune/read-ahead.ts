// Some conditions depend on rows, such as `dt = (SELECT max(dt) ...)`. Where those rows are cheap to read, they are read
// while the query is rewritten. A script runs later, so it checks that what was read then still holds.

import type { RunSql } from "../../duckdb/run-sql.ts";
import type { Sql } from "../../duckdb/sql.ts";
import { isLive } from "../../model/formats.ts";
import { countBytes, countFiles, type TableSnapshot } from "../../model/snapshot.ts";
import { type Node, nodesIn, printExpressions, replaceNodes } from "../parse/syntax.ts";

/** A condition that was true of the data when files were chosen, and must be true for the choice to be right. */
export type Premise = Sql;

/** A query with its files written in. */
export interface Planned {
  readonly sql: Sql;
  /** Each with just the files that it reads. Those left `forExtreme` are few, and any size will do. */
  readonly tables: readonly (TableSnapshot & { readonly forExtreme?: boolean })[];
  readonly premises: readonly Premise[];
}

/** Gives the one value of a query as text, if it has the same in each of these time zones and does not fail. */
export type ReadValue = (
  query: Sql,
  tables: readonly TableSnapshot[],
  zones: readonly string[],
) => Promise<string | undefined>;

export interface ReadAhead {
  /** The query that `around` makes of a self-contained expression; nothing where it would read too much. */
  plan(expression: Node, around: (printed: Sql) => Sql): Promise<Planned | undefined>;
  value(query: Sql, tables: readonly TableSnapshot[]): Promise<string | undefined>;
}

/** The files of one round of requests. They are read again by the script's check, and by the query itself. */
const MOST_FILES = 64;
const MOST_BYTES = 64 * 2 ** 20;

interface Means {
  readonly runSql: RunSql;
  readonly readValue: ReadValue;
  readonly zones: readonly string[];
  plan(source: string, readAhead: ReadAhead): Promise<Planned>;
}

/** For one rewrite, in which no value is read twice. */
export function openReadAhead({ runSql, readValue, zones, plan }: Means): ReadAhead {
  const values = new Map<Sql, Promise<string | undefined>>();
  const readAhead: ReadAhead = {
    async plan(expression, around) {
      try {
        const [printed, ...parts] = await printExpressions(runSql, [expression, ...partsBetweenSubqueries(expression)]);
        if (!printed || parts.some((part) => !part.faithful)) return undefined;
        const planned = await plan(around(printed.sql), readAhead);
        return isSmall(planned) ? planned : undefined;
      } catch {
        // The query itself names the same tables, and will report what is wrong with them.
        return undefined;
      }
    },
    value(query, tables) {
      const value = values.get(query) ?? readValue(query, tables, zones);
      values.set(query, value);
      return value;
    },
  };
  return readAhead;
}

/** DuckDB prints VALUES as a query around them, so only what has no subquery can be read back as the same tree. */
function partsBetweenSubqueries(root: Node): Node[] {
  const parts: Node[] = [];
  replaceNodes(root, (node) => {
    if (!node.class || nodesIn(node).some((inner) => inner.class === "SUBQUERY")) return undefined;
    parts.push(node);
    return node;
  });
  return parts;
}

function isSmall({ tables }: Planned): boolean {
  const partitions = tables.flatMap((table) => (table.forExtreme ? [] : table.partitions));
  const listsAll = tables.every((table) => !isLive(table.definition.format) && !table.fresh);
  return listsAll && countFiles(partitions) <= MOST_FILES && countBytes(partitions) <= MOST_BYTES;
}
