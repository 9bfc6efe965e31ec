import type { RunSql } from "../../duckdb/run-sql.ts";
import { name, type Sql, sql } from "../../duckdb/sql.ts";
import { nameIn } from "../../duckdb/tokens.ts";
import { foldName } from "../../model/names.ts";
import type { Query, Site } from "./syntax.ts";
import { ancestry, invalidQuery, type Node, nodesIn, parseQuery, printExpressions } from "./syntax.ts";

/**
 * The tree decides every change, but the change is made in the user's own text. Printing the whole tree would put it
 * in this engine's dialect, and the script may run on another version.
 */
export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: Sql;
  /** The node that changes. */
  readonly site?: Site;
}

/** Replaces the dotted name at which a node starts, and `extraTokens` after it. */
export function replaceName(query: Query, site: Site, parts: readonly string[], text: Sql, extraTokens = 0): Edit {
  const located = query.tokenOf(site.node) ?? query.tokens.length;
  // Since 2.0, `alias: table` is located at its alias.
  const first = site.node.table_name && query.tokens[located + 1]?.text === ":" ? located + 2 : located;
  const tokens = query.tokens.slice(first, first + 2 * parts.length - 1 + extraTokens);
  const [start, end] = [tokens[0]?.start, tokens.at(-1)?.end];
  if (start === undefined || end === undefined || parts.some((part, at) => nameIn(tokens[2 * at]) !== foldName(part))) {
    throw invalidQuery(`${parts.join(".")} is written in a way that we cannot replace; write it plainly, in a FROM`);
  }
  return { start, end, text, site };
}

/** The edited text. A result column that is named after its expression keeps the name that it had. */
export async function applyEdits(runSql: RunSql, query: Query, edits: readonly Edit[]): Promise<string> {
  const all = [...(await keepColumnNames(runSql, query, edits)), ...edits];
  // The parser copies some nodes, such as the subject of a CASE, so one place may be edited twice.
  const distinct = new Map(all.map((edit) => [`${edit.start}-${edit.end}`, edit]));
  let edited = "";
  let position = 0;
  for (const { start, end, text } of [...distinct.values()].sort((a, b) => a.start - b.start || a.end - b.end)) {
    edited += query.source.slice(position, start) + text;
    position = end;
  }
  return edited + query.source.slice(position);
}

export async function reparse(runSql: RunSql, query: Query, edits: readonly Edit[]): Promise<Query> {
  return edits.length === 0 ? query : parseQuery(runSql, await applyEdits(runSql, query, edits));
}

async function keepColumnNames(runSql: RunSql, query: Query, edits: readonly Edit[]): Promise<Edit[]> {
  const sites = new Set(edits.flatMap((edit) => (edit.site ? ancestry(edit.site) : [])));
  const items = [...sites].filter(isNamedAfterItsText).map((site) => site.node);
  const printed = await printExpressions(runSql, items);
  return items.flatMap((item, index) => {
    const start = startOfItem(query, item);
    const label = item.column_names?.[0] ?? printed[index]?.sql;
    return start === undefined || label === undefined ? [] : [{ start, end: start, text: sql` ${name(label)}: ` }];
  });
}

function isNamedAfterItsText({ node, parent }: Site): boolean {
  if (!parent?.node.select_list?.includes(node) || node.alias) return false;
  if (node.column_names) return node.column_names.length === 1;
  return node.class !== "STAR" && !nodesIn(node).some((inner) => inner.columns === true);
}

function startOfItem(query: Query, item: Node): number | undefined {
  let first = nodesIn(item).reduce((least, node) => Math.min(least, query.tokenOf(node) ?? least), Infinity);
  while (query.tokens[first - 1]?.text === "(") first--;
  const before = foldName(query.tokens[first - 1]?.text ?? "");
  return [",", ")", "select", "distinct", "all"].includes(before) ? query.tokens[first]?.start : undefined;
}
