import { foldName } from "../../model/names.ts";
import { isGlueTable } from "./references.ts";
import { isStableNode } from "./stable-expressions.ts";
import { ancestry, type Node, nodesIn, type Query, replaceNodes } from "./syntax.ts";

/** Aggregates whose value does not depend on the order of the rows. */
const AGGREGATES = ["min", "max", "count", "count_star"];
/** With LIMIT, DuckDB may choose other rows each time. */
const REFUSED_TYPES = /^(TABLE_FUNCTION|PIVOT|SHOW_REF|COLUMN_DATA|\w*CTE_NODE|LIMIT\w*)$/;
/** These look like columns, and read the clock or the session where there is no such column. */
const SESSION_WORDS = /^(current_\w+|localtime(stamp)?|(session_)?user)$/i;
/** Each mention of a CTE copies it, so a chain of them could double at every step. */
const MOST_CTE_COPIES = 16;

/**
 * A copy of an expression or relation with its CTEs written out, if that gives the same rows each time that it runs over
 * the same files. It may still name a column of an outer query, in which case DuckDB will not bind it alone.
 */
export function selfContained(query: Query, root: Node): Node | undefined {
  let copies = 0;
  const writeOut = (node: Node): Node =>
    replaceNodes(node, (inner) => {
      if (inner.cte_map?.map.length) return writeOut({ ...inner, cte_map: { map: [] } });
      const subquery =
        inner.type === "BASE_TABLE" && copies < MOST_CTE_COPIES ? cteAsSubquery(query, inner) : undefined;
      if (subquery) copies++;
      return subquery && writeOut(subquery);
    });
  const copy = writeOut(root);
  return nodesIn(copy).every((node) => isRepeatable(query, node)) ? copy : undefined;
}

/** Only a CTE of the statement itself: one that is further in can see the columns of the queries around it. */
function cteAsSubquery(query: Query, table: Node): Node | undefined {
  const site = query.sites.find(({ node }) => node === table);
  if (!site || table.schema_name || table.catalog_name) return undefined;
  const isNamed = ({ key }: { key: string }) => foldName(key) === foldName(table.table_name ?? "");
  const above = ancestry(site);
  const owner = above.find(({ node }) => node.cte_map?.map.some(isNamed));
  if (!owner || owner.parent?.parent) return undefined;

  // A CTE sees only those before it.
  const all = owner.node.cte_map?.map ?? [];
  const enclosing = all.findIndex((cte) => above.some(({ node }) => node === (cte as object)));
  const cte = (enclosing < 0 ? all : all.slice(0, enclosing)).find(isNamed)?.value;
  const node = cte?.query_node ?? cte?.query?.node;
  if (!node) return undefined;
  const renamed = table.column_name_alias ?? [];
  return {
    type: "SUBQUERY",
    alias: table.alias || table.table_name,
    sample: table.sample,
    subquery: { node },
    column_name_alias: [...renamed, ...(cte?.aliases ?? []).slice(renamed.length)],
  };
}

function isRepeatable(query: Query, node: Node): boolean {
  if (node.class === undefined) {
    if (node.type === "BASE_TABLE" && !isGlueTable(node)) return false;
    const picksRows = node.sample || node.distinct_on_targets?.length;
    return !picksRows && !REFUSED_TYPES.test(node.type ?? "") && /^(REGULAR|NATURAL|CROSS|)$/.test(node.ref_type ?? "");
  }
  // A collation stays with a column, and would be lost from its values.
  if (node.class === "COLLATE" || SESSION_WORDS.test(node.column_names?.join(".") ?? "")) return false;
  if (node.class === "SUBQUERY" || node.class === "STAR") return true;
  return (!node.schema && AGGREGATES.includes(foldName(node.function_name ?? ""))) || isStableNode(query, node);
}
