import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { foldName } from "../../model/names.ts";
import { type Edit, replaceName } from "./edits.ts";
import { isGlueTable } from "./references.ts";
import type { Node, Query } from "./syntax.ts";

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
  const instantAs = (type: Sql) => (type === "TIMESTAMPTZ" ? instant : sql`CAST(${instant} AS ${type})`);
  const mayBeColumn = possibleColumns(query, columns);
  return query.sites.flatMap((site) => {
    const { function_name: called = "", column_names: parts = [], schema } = site.node;
    const callType = CALLS.get(foldName(called));
    if (callType) {
      const first = query.tokenOf(site.node);
      const bare = !schema && first !== undefined && query.tokens[first + 2]?.text === ")";
      return bare ? [replaceName(query, site, [called], instantAs(callType), 2)] : [];
    }
    const word = foldName(parts[0] ?? "");
    const wordType = parts.length === 1 && WORDS.get(word);
    return wordType && !mayBeColumn(word) ? [replaceName(query, site, parts, instantAs(wordType))] : [];
  });
}

/** A column called `current_date` wins over the clock, and any table that is not Glue's may have one. */
function possibleColumns(query: Query, columns: readonly string[]): (word: string) => boolean {
  const nodes = query.sites.map((site) => site.node);
  const ctes = new Set(nodes.flatMap((node) => node.cte_map?.map.map((cte) => foldName(cte.key)) ?? []));
  const isOpaque = (node: Node) =>
    node.type === "BASE_TABLE"
      ? !isGlueTable(node) && (!!node.schema_name || !ctes.has(foldName(node.table_name ?? "")))
      : node.type === "TABLE_FUNCTION" && !/^(range|generate_series|unnest)$/i.test(node.function?.function_name ?? "");
  const aliases = nodes.flatMap((node) => [node.alias ?? "", ...(node.column_name_alias ?? node.aliases ?? [])]);
  const names = new Set([...columns, ...aliases].map(foldName));
  const hasUnknownColumns = nodes.some(isOpaque);
  return (word) => hasUnknownColumns || names.has(word);
}
