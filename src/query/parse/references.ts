import { foldName } from "../../model/names.ts";
import { invalidQuery, type Node, type Query, type Site } from "./syntax.ts";

/** A WHERE or ON clause that rows of a table must meet to have any part in the result. */
export interface Condition {
  readonly expression: Node;
  /** An outer join in between fills in NULLs for missing rows, so dropping a row is safe only if NULLs fail too. */
  readonly nullable: boolean;
  /** Whether a bare column name means another table's column, or a blend of both, through USING or NATURAL. */
  readonly merged: (column: string) => boolean;
  /** The relations whose columns it can name. */
  readonly relations: readonly Node[];
}

/** One mention of `glue.database.table`. */
export interface Reference {
  readonly site: Site;
  readonly database: string;
  readonly table: string;
  /** The folded name that qualifies its columns, unless another relation of the same FROM shares it. */
  readonly qualifier: string | undefined;
  readonly conditions: readonly Condition[];
}

type Side = "left" | "right";

interface JoinRule {
  /** The sides whose rows are dropped when they fail ON. */
  readonly filtered: readonly Side[];
  /** The sides that are filled with NULLs. */
  readonly padded: readonly Side[];
  /** The side that a bare USING column reads. */
  readonly primary?: Side;
  /** The side whose columns are not in the result. */
  readonly hidden?: Side;
}

const JOINS: Readonly<Record<string, JoinRule>> = {
  INNER: { filtered: ["left", "right"], padded: [], primary: "left" },
  LEFT: { filtered: ["right"], padded: ["right"], primary: "left" },
  RIGHT: { filtered: ["left"], padded: ["left"], primary: "right" },
  FULL: { filtered: [], padded: ["left", "right"] },
  SEMI: { filtered: ["left", "right"], padded: [], primary: "left", hidden: "right" },
  ANTI: { filtered: ["right"], padded: [], primary: "left", hidden: "right" },
};

export function isGlueTable(node: Node): boolean {
  return node.type === "BASE_TABLE" && foldName(node.catalog_name ?? "") === "glue";
}

/** The tables, subqueries and functions that a FROM clause joins. */
export function relationsOf(from: Node | null | undefined): Node[] {
  if (!from) return [];
  return from.type === "JOIN" ? [...relationsOf(from.left), ...relationsOf(from.right)] : [from];
}

export function relationName(relation: Node): string {
  return foldName(relation.alias || relation.table_name || "");
}

export function findReferences(query: Query): Reference[] {
  return query.sites
    .filter((site) => isGlueTable(site.node))
    .map((site) => {
      const { schema_name: database = "", table_name: table = "", at_clause } = site.node;
      if (at_clause) throw invalidQuery(`glue.${database}.${table} has no earlier versions to read; remove AT (...)`);
      let top = site;
      while (top.parent?.node.type === "JOIN") top = top.parent;
      const own = relationName(site.node);
      const shared = relationsOf(top.node).some((other) => other !== site.node && relationName(other) === own);
      return { site, database, table, qualifier: shared ? undefined : own, conditions: conditionsAbove(site) };
    });
}

/** Climbs from a table to its SELECT, for as long as dropping one of its rows leaves the fate of the others alone. */
export function conditionsAbove(site: Site, nullable = false, merged = (_column: string) => false): Condition[] {
  const { node, parent } = site;
  if (!parent || node.sample) return [];
  const above = parent.node;
  if (above.from_table === node) {
    // USING SAMPLE draws before WHERE.
    if (!above.where_clause || above.sample) return [];
    return [{ expression: above.where_clause, nullable, merged, relations: visibleIn(node) }];
  }
  const rule = above.type === "JOIN" ? JOINS[above.join_type ?? ""] : undefined;
  const side: Side = above.left === node ? "left" : "right";
  const byValue = ["REGULAR", "NATURAL", "CROSS"].includes(above.ref_type ?? "");
  // An ASOF join picks the nearest row on its right, so only the rows on its left are independent of each other.
  if (!rule || !(byValue || (above.ref_type === "ASOF" && side === "left"))) return [];

  const clauses = above.condition ? [above.condition] : usingClauses(above);
  const relations = [above.left, above.right].flatMap(visibleIn);
  const filters = byValue && rule.filtered.includes(side);
  const own = filters ? clauses.map((expression) => ({ expression, nullable, merged, relations })) : [];
  if (rule.hidden === side) return own;
  const joinedOn = (column: string) =>
    above.ref_type === "NATURAL" || !!above.using_columns?.map(foldName).includes(column);
  const mergedAbove = rule.primary === side ? merged : (column: string) => merged(column) || joinedOn(column);
  return [...own, ...conditionsAbove(parent, nullable || rule.padded.includes(side), mergedAbove)];
}

/** The relations whose columns are in a join's result. */
function visibleIn(from: Node | undefined): Node[] {
  if (from?.type !== "JOIN") return from ? [from] : [];
  const hidden = JOINS[from.join_type ?? ""]?.hidden;
  return (["left", "right"] as const).flatMap((side) => (side === hidden ? [] : visibleIn(from[side])));
}

/** USING as equalities, where each side is one relation with a name. */
function usingClauses({ left = {}, right = {}, using_columns: columns = [] }: Node): Node[] {
  if ([left, right].some((side) => side.type === "JOIN" || !relationName(side))) return [];
  return columns.map((column) => {
    const of = (side: Node) => ({
      class: "COLUMN_REF",
      type: "COLUMN_REF",
      alias: "",
      column_names: [relationName(side), column],
    });
    return { class: "COMPARISON", type: "COMPARE_EQUAL", alias: "", left: of(left), right: of(right) };
  });
}
