// A row that must meet `t.key = other.column` must also meet `t.key IN (SELECT column FROM other WHERE ...)`.
import { foldName } from "../../model/names.ts";
import { type Condition, conditionsAbove, type Reference, relationName } from "../parse/references.ts";
import { selfContained } from "../parse/self-contained.ts";
import { ancestry, type Node, nodesIn, type Query, selectNode } from "../parse/syntax.ts";

/** The names of a relation's columns, as far as they are known. */
export type ColumnsOf = (relation: Node) => readonly string[];

/** The `IN` conditions that follow from a table's joins. Their left sides need not be keys. */
export function joinConditions(query: Query, reference: Reference, columnsOf: ColumnsOf): Condition[] {
  // After USING or NATURAL, a bare name may be a blend of two columns.
  const from = ancestry(reference.site).find(({ node }) => node.from_table)?.node.from_table ?? {};
  const blends = nodesIn(from).some((node) => node.using_columns?.length || node.ref_type === "NATURAL");

  function isColumnOf(relation: Node, { column_names: parts = [] }: Node, { relations }: Condition): boolean {
    const [column = "", qualifier] = parts.map(foldName).reverse();
    if (parts.length === 1) return !blends && columnsOf(relation).map(foldName).includes(column);
    const namesakes = relations.filter((other) => relationName(other) === qualifier);
    return parts.length === 2 && namesakes.length === 1 && namesakes[0] === relation;
  }

  /** What the other relation's rows must meet by themselves, to be matched in `joined` and then to stay. */
  function filtersOn(relation: Node, joined: Condition): Node[] {
    const site = query.sites.find(({ node }) => node === relation);
    const conditions = [joined, ...(site ? conditionsAbove(site) : []).filter(({ nullable }) => !nullable)];
    const filters = conditions.flatMap((condition) =>
      conjunctsOf(condition.expression).filter(
        (part) =>
          nodesIn(part).every(
            (node) => node.class !== "SUBQUERY" && (!node.column_names || isColumnOf(relation, node, condition)),
          ) && selfContained(query, part),
      ),
    );
    return [...new Set(filters)];
  }

  return reference.conditions.flatMap((condition) =>
    conjunctsOf(condition.expression)
      .flatMap(equatedSides)
      .flatMap(([ours, theirs]) => {
        // Any other expression might give a value for the NULLs that an outer join fills in.
        const column = theirs.class === "CAST" ? theirs.child : theirs;
        const other = column && condition.relations.find((relation) => isColumnOf(relation, column, condition));
        if (!other || other === reference.site.node) return [];
        const subquery = { node: selectNode(theirs, other, allOf(filtersOn(other, condition))) };
        const among = { class: "SUBQUERY", type: "SUBQUERY", subquery_type: "ANY", comparison_type: "COMPARE_EQUAL" };
        return [{ ...condition, expression: { ...among, child: ours, subquery } }];
      }),
  );
}

function conjunctsOf(node: Node): Node[] {
  return node.type === "CONJUNCTION_AND" ? (node.children ?? []).flatMap(conjunctsOf) : [node];
}

function allOf(children: readonly Node[]): Node | undefined {
  return children.length > 1 ? { class: "CONJUNCTION", type: "CONJUNCTION_AND", alias: "", children } : children[0];
}

/** The two sides of `=`, both ways round. */
function equatedSides({ type, left, right }: Node): [Node, Node][] {
  if (type !== "COMPARE_EQUAL" || !left || !right) return [];
  return [
    [left, right],
    [right, left],
  ];
}
