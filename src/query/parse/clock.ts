import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { type Edit, replaceName } from "./edits.ts";
import { isGlueTable } from "./references.ts";
import type { Node, Query } from "./syntax.ts";
import { fold } from "./tokens.ts";

/** What reads the clock, and the type that it gives. */
const CALLS = new Map([
  ["now", sql`TIMESTAMPTZ`],
  ["get_current_timestamp", sql`TIMESTAMPTZ`],
  ["transaction_timestamp", sql`TIMESTAMPTZ`],
  ["current_localtimestamp", sql`TIMESTAMP`],
  ["current_date", sql`DATE`],
  ["today", sql`DATE`],
]);
const WORDS = new Map([
  ["current_timestamp", sql`TIMESTAMPTZ`],
  ["localtimestamp", sql`TIMESTAMP`],
  ["current_date", sql`DATE`],
]);

/**
 * Writes one instant in place of every reading of the clock, so that a script that runs later still asks for the
 * partitions that it holds. `columns` are those of the Glue tables in the query.
 */
export function pinClock(query: Query, now: number, columns: readonly string[]): Edit[] {
  const instant = sql`CAST(${text(new Date(now).toISOString())} AS TIMESTAMPTZ)`;
  const as = (type: Sql) => (type === "TIMESTAMPTZ" ? instant : sql`CAST(${instant} AS ${type})`);
  const mayBeColumn = columnNames(query, columns);
  return query.sites.flatMap((site) => {
    const { function_name: called = "", column_names: parts = [], schema } = site.node;
    const callType = CALLS.get(fold(called));
    if (callType) {
      const first = query.tokenOf(site.node);
      const bare = !schema && first !== undefined && query.tokens[first + 2]?.text === ")";
      return bare ? [replaceName(query, site, [called], as(callType), 2)] : [];
    }
    const wordType = parts.length === 1 && WORDS.get(fold(parts[0]));
    return wordType && !mayBeColumn(fold(parts[0])) ? [replaceName(query, site, parts, as(wordType))] : [];
  });
}

/** A column called `current_date` wins over the clock, and any table that is not Glue's may have one. */
function columnNames(query: Query, columns: readonly string[]): (word: string) => boolean {
  const nodes = query.sites.map((site) => site.node);
  const ctes = new Set(nodes.flatMap((node) => node.cte_map?.map.map((cte) => fold(cte.key)) ?? []));
  const unknown = (node: Node) =>
    node.type === "BASE_TABLE"
      ? !isGlueTable(node) && (!!node.schema_name || !ctes.has(fold(node.table_name)))
      : node.type === "TABLE_FUNCTION" && !/^(range|generate_series|unnest)$/i.test(node.function?.function_name ?? "");
  const aliases = nodes.flatMap((node) => [node.alias, ...(node.column_name_alias ?? node.aliases ?? [])]);
  const names = new Set([...columns, ...aliases].map(fold));
  const open = nodes.some(unknown);
  return (word) => open || names.has(word);
}
