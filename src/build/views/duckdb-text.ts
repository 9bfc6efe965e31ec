// Reads a query in DuckDB's SQL through DuckDB's own syntax tree: what it names, and whether it stays in the catalog.

import type { TableName } from "../../dialect/index.ts";
import type { RunSql } from "../../duckdb/run-sql.ts";
import { type Sql, verbatim } from "../../duckdb/sql.ts";
import { readTree, writeTree } from "../../duckdb/syntax-tree.ts";
import { messageOf, UnsupportedError } from "../../model/errors.ts";
import { foldName } from "../../model/names.ts";

/** The fields that we use of any object in the tree. */
interface Node {
  class?: string;
  type?: unknown;
  alias?: string;
  catalog_name?: string;
  schema_name?: string;
  table_name?: string;
  qualified_name?: { path: string[] };
  schema?: string;
  function_name?: string;
  function?: Node;
  arguments?: { expression: Node }[];
  column_names?: string[];
  cte_name?: string;
  cte_map?: { map?: { key: string; value: Node }[] };
}

const MOST_CHARACTERS = 1_000_000;

/** Where a relation stands in the tree, and the kinds that read nothing but other relations. */
const RELATION_FIELDS = new Set(["from_table", "source"]);
const RELATIONS = new Set(["BASE_TABLE", "JOIN", "SUBQUERY", "EXPRESSION_LIST", "PIVOT", "EMPTY"]);
const QUERIES = new Set(["SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE"]);

/** DuckDB's own functions that read or change the session, or bind SQL that is given as text. */
const SESSION_FUNCTIONS =
  /^(__|pg_|duckdb_|txid_|sleep|json_(de)?serialize_|current_(?!date$|localtime)|(getenv|getvariable|get_block_size|in_search_path|nextval|currval|setval|setseed|stats|write_log)$)/;
const SESSION_WORDS = /^current_(catalog|schema)$/;
/** Control characters but tab and line feed. The duckdb CLI acts on some of them as it reads a script. */
const CONTROL = /[^\t\n -~\u0080-\uffff]/;

/** A table or view after FROM, or a function, as a query names it. */
export interface Mention extends TableName {
  readonly isCall: boolean;
}

/** Every table and function that a query names, less its WITH queries. Nothing where it cannot be parsed. */
export async function mentionsIn(text: string, runSql: RunSql): Promise<Mention[]> {
  const mentions: Mention[] = [];
  walk((await parse(text, runSql)).statements, new Set(), (node, named) => {
    if (isTable(node, named)) mentions.push({ ...tableNameOf(node), isCall: false });
    if (node.function_name)
      mentions.push({ database: node.schema || undefined, table: node.function_name, isCall: true });
  });
  return mentions;
}

/**
 * Untrusted text as a query that reads only the tables to which `rename` gives a bare name. It is printed from the
 * checked tree, so that no other version of DuckDB can find more in its comments or quotes than this one did.
 */
export async function confine(text: string, runSql: RunSql, rename: (table: TableName) => string): Promise<Sql> {
  if (text.length > MOST_CHARACTERS)
    throw refused(`is over ${MOST_CHARACTERS.toLocaleString("en-US")} characters long`);
  const tree = await parse(text, runSql);
  if (tree.statements?.length !== 1)
    throw refused(`is not one query (${tree.error_message ?? "it has none, or several"})`);
  const functions = await builtInFunctions(runSql);

  walk(tree.statements, new Set(), (node, named, isRelation) => {
    const kind = typeof node.type === "string" ? node.type : "";
    if (node.function) throw refused(`calls the table function ${node.function.function_name}`);
    if (isRelation ? !RELATIONS.has(kind) : kind.endsWith("_NODE") && !QUERIES.has(kind))
      throw refused(`has a ${kind}`);
    const called = foldName(node.function_name ?? "");
    if (called && (!functions.has(called) || SESSION_FUNCTIONS.test(called))) throw refused(`calls ${called}`);
    const word = foldName(node.column_names?.at(-1) ?? "");
    if (SESSION_WORDS.test(word)) throw refused(`reads ${word}`);
    if (called === "if") spellAsCase(node);
    if (!isTable(node, named)) return;
    const bare = rename(tableNameOf(node));
    const names = { catalog_name: "", schema_name: "", table_name: bare, alias: node.alias || node.table_name };
    Object.assign(node, names, node.qualified_name && { qualified_name: { path: [bare] } });
  });

  const rows = await runSql("SELECT json_deserialize_sql($1::VARCHAR::JSON)", writeTree(tree)).catch((error) => {
    throw refused(`cannot be read (${messageOf(error).split("\n")[0]})`);
  });
  const printed = String(rows[0]?.[0]);
  if (CONTROL.test(printed)) throw refused("holds a control character");
  await assertPrintedAsChecked(printed, tree, runSql);
  return verbatim(printed);
}

/** DuckDB prints a few names, such as a collation's, without quoting them. */
async function assertPrintedAsChecked(printed: string, checked: object, runSql: RunSql): Promise<void> {
  function reach(tree: object): string {
    const found = new Set<string>();
    walk(tree, new Set(), (node, named, isRelation) => {
      const called = foldName(node.function_name ?? "");
      if (isRelation) found.add(JSON.stringify([node.type, isTable(node, named) && tableNameOf(node)]));
      else if (SESSION_FUNCTIONS.test(called)) found.add(called);
    });
    return [...found].sort().join();
  }
  const again = await parse(printed, runSql);
  if (again.statements?.length !== 1 || reach(again) !== reach(checked)) throw refused("cannot be printed faithfully");
}

async function parse(text: string, runSql: RunSql): Promise<{ statements?: object[]; error_message?: string }> {
  if (text.includes("\0")) return { error_message: "it holds a NUL character" };
  const [row] = await runSql("SELECT json_serialize_sql($1::VARCHAR)::VARCHAR", text);
  return readTree(String(row?.[0]));
}

type Visit = (node: Node, named: ReadonlySet<string>, isRelation: boolean) => void;

/** Visits every object, parents first. `named` has the WITH queries that a bare name means there. */
function walk(value: unknown, outer: ReadonlySet<string>, visit: Visit, isRelation = false): void {
  if (typeof value !== "object" || value === null) return;
  const node: Node = value;
  let named = outer;
  for (const { key, value: query } of node.cte_map?.map ?? []) {
    walk(query, named, visit);
    named = new Set([...named, foldName(key)]);
  }
  visit(node, named, isRelation);
  for (const [field, child] of Object.entries(node)) {
    if (field === "cte_map") continue;
    const recurs = node.type === "RECURSIVE_CTE_NODE" && field === "right";
    const isSide = node.type === "JOIN" && (field === "left" || field === "right");
    const inScope = recurs ? new Set([...named, foldName(node.cte_name ?? "")]) : named;
    walk(child, inScope, visit, isSide || RELATION_FIELDS.has(field));
  }
}

function isTable(node: Node, named: ReadonlySet<string>): boolean {
  if (node.type !== "BASE_TABLE") return false;
  return !!node.catalog_name || !!node.schema_name || !named.has(foldName(node.table_name ?? ""));
}

function tableNameOf({ catalog_name, schema_name, table_name = "" }: Node): TableName {
  return { catalog: catalog_name || undefined, database: schema_name || undefined, table: table_name };
}

/** DuckDB 2.0 prints `if` in a way that only it reads as a conditional. */
function spellAsCase(node: Node): void {
  const [when_expr, then_expr, else_expr, extra] = node.arguments?.map(({ expression }) => expression) ?? [];
  if (!else_expr || extra) return;
  for (const field of Object.keys(node)) if (field !== "alias") Reflect.deleteProperty(node, field);
  Object.assign(node, { class: "CASE", type: "CASE_EXPR", case_checks: [{ when_expr, then_expr }], else_expr });
}

let knownFunctions: ReadonlySet<string> | undefined;

/** Any other name may be somebody's macro, or make a reader's DuckDB load an extension. */
async function builtInFunctions(runSql: RunSql): Promise<ReadonlySet<string>> {
  const query = `SELECT DISTINCT lower(function_name) FROM duckdb_functions()
    WHERE internal AND schema_name = 'main' AND function_type NOT IN ('table', 'table_macro', 'pragma')`;
  knownFunctions ??= new Set(["unnest", "if", ...(await runSql(query)).map(([found]) => String(found))]);
  return knownFunctions;
}

function refused(fault: string): UnsupportedError {
  return new UnsupportedError(
    "untranslatable-sql",
    `Its SQL ${fault}, and a view from Glue may only query the catalog's tables; define it in a file for --sql.`,
  );
}
