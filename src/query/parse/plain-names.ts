import { name, sql, verbatim } from "../../duckdb/sql.ts";
import { nameIn } from "../../duckdb/tokens.ts";
import { foldName, nameKey } from "../../model/names.ts";
import { type Edit, replaceName } from "./edits.ts";
import { isGlueTable, relationName, relationsOf } from "./references.ts";
import { ancestry, invalidQuery, type Node, nodesIn, type Query, type Site } from "./syntax.ts";

/** A subquery will replace each Glue table. This first rewrites the syntax that works only on a real table name. */
export function plainNames(query: Query): Edit[] {
  return [...explicitFrom(query), ...shortQualifiers(query)];
}

/** `DESCRIBE glue.db.t` becomes `DESCRIBE FROM glue.db.t`, and `TABLE glue.db.t` becomes `FROM glue.db.t`. */
function explicitFrom({ tokens }: Query): Edit[] {
  return tokens.flatMap(({ text, start, end }, at) => {
    if (!/^(table|describe|desc|show|summarize)$/i.test(text)) return [];
    if (nameIn(tokens[at + 1]) !== "glue" || tokens[at + 2]?.text !== "." || tokens[at + 4]?.text !== ".") return [];
    return [{ start, end, text: foldName(text) === "table" ? sql`FROM` : sql`${verbatim(text)} FROM` }];
  });
}

interface Qualified {
  readonly site: Site;
  readonly qualifier: readonly string[];
  readonly table: Node;
  /** The SELECT that reads the table. */
  readonly select: Node;
  /** Whether the table's bare name could mean another relation here. */
  readonly clashes: boolean;
}

/** `glue.db.t.column` and `db.t.column` become `t.column`. Where another `t` is in the way, ours becomes `"db.t"`. */
function shortQualifiers(query: Query): Edit[] {
  const columns = query.sites.flatMap((site) => qualifiedColumn(site) ?? []);
  const renamed = new Map(columns.filter((column) => column.clashes).map(({ table, select }) => [table, select]));
  const aliasOf = (table: Node) =>
    name(renamed.has(table) ? `${table.schema_name}.${table.table_name}` : (table.table_name ?? ""));

  const edits = columns.map(({ site, qualifier, table }) => replaceName(query, site, qualifier, aliasOf(table)));
  for (const [table, select] of renamed) {
    const { schema_name: database = "", table_name: own = "" } = table;
    const qualifies = ({ column_names: parts = [], relation_name = "" }: Node) =>
      foldName(parts.length > 1 ? (parts[0] ?? "") : relation_name) === foldName(own);
    const qualified = new Set(columns.map((column) => column.site.node));
    if (nodesIn(select).some((node) => qualifies(node) && !qualified.has(node))) {
      throw invalidQuery(`"${own}" names both glue.${database}.${own} and another table; give each an alias`);
    }
    const parts = ["glue", database, own];
    edits.push(replaceName(query, { node: table }, parts, sql`${name(...parts)} AS ${aliasOf(table)}`));
  }
  return edits;
}

function qualifiedColumn(site: Site): Qualified | undefined {
  const parts = site.node.column_names ?? [];
  if (parts.length < 3) return undefined;
  const nearer: Node[] = [];
  for (const { node: select } of ancestry(site)) {
    const relations = relationsOf(select.from_table);
    const matches = relations.flatMap((table) => {
      const length = qualifierLength(table, parts);
      return length ? [{ table, qualifier: parts.slice(0, length) }] : [];
    });
    nearer.push(...relations);
    const [match] = matches;
    if (match && matches.length === 1) {
      const clashes = nearer.some(
        (other) => other !== match.table && relationName(other) === relationName(match.table),
      );
      return { site, select, clashes, ...match };
    }
    // An ambiguous name is left for DuckDB to refuse, and `alias.struct.field` is none of ours.
    if (match || relations.some((relation) => relationName(relation) === foldName(parts[0] ?? ""))) return undefined;
  }
  return undefined;
}

/** How many leading parts of a column reference name this table. */
function qualifierLength(table: Node, parts: readonly string[]): number | undefined {
  if (!isGlueTable(table) || table.alias) return undefined;
  const { schema_name: database = "", table_name: own = "" } = table;
  const qualifies = (...prefix: string[]) =>
    prefix.length < parts.length && nameKey(...prefix) === nameKey(...parts.slice(0, prefix.length));
  if (qualifies("glue", database, own)) return 3;
  return qualifies("glue", own) || qualifies(database, own) ? 2 : undefined;
}
