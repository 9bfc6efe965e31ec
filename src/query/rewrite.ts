import { name, type Sql, sql, verbatim } from "../duckdb/sql.ts";
import { asScript, connectionSetup, type SetupOptions } from "../emit/catalog/connection-setup.ts";
import { tableQuery } from "../emit/views/table-query.ts";
import { isLive } from "../model/formats.ts";
import type { TableSnapshot } from "../model/snapshot.ts";
import { applyEdits, replaceName } from "./parse/edits.ts";
import { type Pruner, prune, type Read } from "./prune/prune.ts";
import { openReadAhead, type ReadValue } from "./prune/read-ahead.ts";
import { sessionCheck } from "./prune/session-check.ts";

export interface Rewritten {
  /** The statements, with their files written in and no semicolon after the last. */
  readonly sql: Sql;
  readonly statements: number;
  /** To run first in a session that we did not set up. */
  readonly check: Sql | undefined;
  readonly reads: readonly Read[];
}

/** Puts a subquery over just the files that it needs in place of each `glue.database.table`. */
export function rewrite(source: string, pruner: Pruner, readValue: ReadValue): Promise<Rewritten> {
  const readAhead = openReadAhead({
    runSql: pruner.runSql,
    readValue,
    zones: pruner.selector.zones,
    async plan(part, readAhead) {
      const { sql, reads } = await writeFilesIn(part, { ...pruner, readAhead });
      const tables = reads.map(({ listing, kept, forExtreme }) => ({ ...listing, partitions: kept, forExtreme }));
      return { sql, tables, premises: reads.flatMap((read) => read.premises) };
    },
  });
  return writeFilesIn(source, { ...pruner, readAhead });
}

async function writeFilesIn(source: string, pruner: Pruner): Promise<Rewritten> {
  const { query, references } = await prune(source, pruner);
  const edits = references.map(({ reference: { site, database, table }, listing, kept }) => {
    const rows = sql`(\n${tableQuery({ ...listing, partitions: kept }, pruner.options, pruner.withPath)}\n)`;
    return replaceName(query, site, ["glue", database, table], site.node.alias ? rows : sql`${rows} AS ${name(table)}`);
  });
  const words = query.tokens.filter((token) => token.text !== ";");
  const ends = [
    { start: 0, end: words[0]?.start ?? 0, text: sql`` },
    { start: words.at(-1)?.end ?? 0, end: query.source.length, text: sql`` },
  ];
  const filters = references.flatMap(({ filter, byBucket }) => (filter.sql() || byBucket ? [filter] : []));
  const zones = filters.some((filter) => filter.zoned) ? pruner.selector.zones : undefined;
  const premises = references.flatMap((read) => read.premises);
  return {
    sql: verbatim(await applyEdits(pruner.runSql, query, [...ends, ...edits])),
    statements: query.sites.filter((site) => !site.parent).length,
    check: filters.length + premises.length > 0 ? sessionCheck(zones, premises) : undefined,
    reads: references,
  };
}

/** The tables whose storage DuckDB will have to reach. */
export function tablesRead(reads: readonly Read[]): TableSnapshot[] {
  const used = reads.filter(({ listing, kept }) => kept.length > 0 || isLive(listing.definition.format));
  // A premise may read a table of which the query itself keeps no file.
  return (reads.some(({ premises }) => premises.length > 0) ? reads : used).map(({ listing }) => listing);
}

/** It loads httpfs where that is needed, and makes no secret. It changes settings only where `setup` asks for that. */
export function scriptOf(
  { sql: statements, check, reads }: Rewritten,
  setup: SetupOptions = { settings: false },
): string {
  // The duckdb CLI carries on after an error, but not within one line.
  const query = check ? sql`${check}; ${statements}` : statements;
  return asScript([...connectionSetup(tablesRead(reads), { ...setup, secrets: false }), query]);
}
