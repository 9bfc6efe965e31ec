import type { RunSql } from "../../duckdb/run-sql.ts";
import { type Sql, verbatim } from "../../duckdb/sql.ts";
import { readTree, writeTree } from "../../duckdb/syntax-tree.ts";
import { type Token, tokenize } from "../../duckdb/tokens.ts";
import { CatalogError } from "../../model/errors.ts";
import { foldName } from "../../model/names.ts";

/** A number that JavaScript would round or respell, kept as DuckDB wrote it. */
interface ExactNumber {
  readonly "#": string;
}

/**
 * The fields that we read of any object in `json_serialize_sql`'s tree. The first DuckDB that a process loads serves
 * every later one, so inside a program that brings 1.4 or 1.5 the tree is theirs.
 */
export interface Node {
  /** Set on expressions alone. */
  readonly class?: string;
  readonly type?: string;
  readonly alias?: string;
  readonly query_location?: number | ExactNumber;
  readonly children?: readonly Node[];
  readonly left?: Node;
  readonly right?: Node;
  // Expressions
  readonly child?: Node;
  readonly input?: Node;
  readonly lower?: Node;
  readonly upper?: Node;
  readonly column_names?: readonly string[];
  readonly function_name?: string;
  readonly schema?: string;
  readonly columns?: unknown;
  readonly relation_name?: string;
  readonly literal?: { readonly kind: string; readonly text?: string };
  readonly value?: { readonly type: { readonly id: string }; readonly value?: string | number | ExactNumber };
  readonly type_expr?: { readonly type_name: string };
  readonly cast_type?: { readonly id: string; readonly type_info?: { readonly name?: string } | null };
  readonly subquery?: { readonly node: Node };
  readonly subquery_type?: string;
  readonly comparison_type?: string;
  // Queries
  readonly select_list?: readonly Node[];
  readonly from_table?: Node;
  readonly where_clause?: Node | null;
  readonly sample?: unknown;
  readonly group_sets?: readonly unknown[];
  readonly aggregate_handling?: string;
  readonly having?: Node | null;
  readonly qualify?: Node | null;
  readonly modifiers?: readonly Node[];
  readonly distinct_on_targets?: readonly Node[];
  readonly cte_map?: { readonly map: readonly { readonly key: string; readonly value?: Cte }[] };
  readonly aliases?: readonly string[];
  // Relations
  readonly catalog_name?: string;
  readonly schema_name?: string;
  readonly table_name?: string;
  readonly column_name_alias?: readonly string[];
  readonly at_clause?: unknown;
  readonly function?: Node;
  readonly join_type?: string;
  readonly ref_type?: string;
  readonly condition?: Node | null;
  readonly using_columns?: readonly string[];
}

/** Its query is `query_node` since 2.0. */
interface Cte {
  readonly aliases?: readonly string[];
  readonly query?: { readonly node: Node };
  readonly query_node?: Node;
}

/** A node and the way up from it. */
export interface Site {
  readonly node: Node;
  readonly parent?: Site;
}

/** One or more SELECT statements, as DuckDB read them. */
export interface Query {
  readonly source: string;
  readonly sites: readonly Site[];
  readonly tokens: readonly Token[];
  /** The index of the token at which a node starts, where DuckDB recorded it. */
  tokenOf(node: Node): number | undefined;
}

interface Serialized {
  readonly statements?: readonly { readonly node: Node }[];
  readonly error_type?: string;
  readonly error_message?: string;
}

export async function parseQuery(runSql: RunSql, source: string): Promise<Query> {
  if (source.includes("\0")) throw invalidQuery("it holds a NUL character; remove it");
  const [row] = await runSql("SELECT json_serialize_sql($1::VARCHAR)::VARCHAR", source);
  const { statements, error_type, error_message } = readTree<Serialized>(String(row?.[0]));
  if (error_type === "not implemented") {
    throw new CatalogError(
      "not-a-select",
      "Only SELECT statements can be rewritten: DuckDB gives no syntax tree for COPY, CREATE, INSERT, SET, EXPLAIN " +
        "or a PIVOT without IN (...). Pass the SELECT alone (`query --csv` saves its rows), or run the statement " +
        "on the views from `attach`, attachCatalog or getGlueTableViewSetupSql.",
    );
  }
  if (!statements?.length) throw invalidQuery(error_message ?? "it is empty; give a SELECT over glue.database.table");
  const tokens = tokenize(source);
  const indexes = new Map<unknown, number>(tokens.map((token, index) => [token.location, index]));
  return { source, sites: sitesIn(statements), tokens, tokenOf: (node) => indexes.get(node.query_location) };
}

export function invalidQuery(cause: string): CatalogError {
  return new CatalogError("invalid-query", `The query cannot be rewritten: ${cause}.`);
}

/** Every object at or below `root`, parents first. */
function sitesIn(root: object): Site[] {
  const sites: Site[] = [];
  const visit = (value: unknown, parent?: Site): void => {
    if (typeof value !== "object" || value === null) return;
    const site = Array.isArray(value) ? parent : { node: value, parent };
    if (site && site !== parent) sites.push(site);
    for (const child of Object.values(value)) visit(child, site);
  };
  visit(root);
  return sites;
}

export function nodesIn(root: object): Node[] {
  return sitesIn(root).map((site) => site.node);
}

/** A copy of a tree. Where `replace` gives a node, that stands in for the whole branch. */
export function replaceNodes(root: Node, replace: (node: Node) => Node | undefined): Node {
  const copy = (value: unknown): unknown => {
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map(copy);
    return replace(value) ?? Object.fromEntries(Object.entries(value).map(([key, child]) => [key, copy(child)]));
  };
  return copy(root) as Node;
}

/** A SELECT of one expression. */
export function selectNode(item: Node, from: Node = { type: "EMPTY" }, where?: Node): Node {
  const clauses = { select_list: [item], from_table: from, where_clause: where };
  return { type: "SELECT_NODE", aggregate_handling: "STANDARD_HANDLING", cte_map: { map: [] }, ...clauses };
}

/** The site itself, then each one above it. */
export function ancestry(site: Site): Site[] {
  const chain: Site[] = [];
  for (let step: Site | undefined = site; step; step = step.parent) chain.push(step);
  return chain;
}

/** The folded name of the type that a cast gives; empty for any other node. */
export function castType({ type_expr, cast_type }: Node): string {
  return foldName(type_expr?.type_name ?? cast_type?.type_info?.name ?? cast_type?.id ?? "");
}

/** The value of a string or whole-number literal. */
export function literalOf({ literal, value }: Node): string | bigint | undefined {
  const kind = literal?.kind ?? value?.type.id;
  const written = literal?.text ?? (typeof value?.value === "object" ? value.value["#"] : value?.value);
  if (kind === "STRING" || kind === "VARCHAR") return String(written ?? "");
  if ((kind === "INTEGER" || kind === "BIGINT") && /^-?\d+$/.test(String(written))) return BigInt(String(written));
  return undefined;
}

interface Printed {
  readonly sql: Sql;
  /** Whether DuckDB reads the text back as the same tree. Before 2.0, `1e3` comes back as a decimal. */
  readonly faithful: boolean;
}

/** DuckDB's text for each expression, which is also the name that it gives the expression's column. */
export async function printExpressions(runSql: RunSql, nodes: readonly Node[]): Promise<Printed[]> {
  if (nodes.length === 0) return [];
  const trees = nodes.map((node) => writeTree({ statements: [{ node: selectNode(node) }] }));
  const rows = await runSql(
    `SELECT json_deserialize_sql(tree::JSON) AS printed, json_serialize_sql(printed)::VARCHAR
     FROM unnest(from_json($1::VARCHAR, '["VARCHAR"]')) trees(tree)`,
    JSON.stringify(trees),
  );
  return rows.map(([printed, again], index) => ({
    sql: verbatim(String(printed).slice("SELECT ".length)),
    faithful:
      writeTree(readTree<Serialized>(String(again)).statements?.[0]?.node.select_list ?? []) ===
      writeTree([nodes[index]]),
  }));
}
