// Athena's SQL to DuckDB's. This module loads the parser, so reach it through `loadTranslator` in index.ts.
import { LRUCache } from "lru-cache";
import { BUDGETS, MOST_DEPTH, pastLimit } from "./limits.ts";
import { parseQuery, parseTypeSyntax } from "./parse/parse.ts";
import { type Query, walk } from "./parse/syntax.ts";
import { asDeclared, showsDecimalLiterals } from "./query/declared.ts";
import { tableName } from "./query/from.ts";
import { query } from "./query/query.ts";
import type { Session } from "./query/scope.ts";
import type { TableName, TranslateOptions, Translation } from "./relation.ts";
import { resolveType, type Type } from "./types.ts";

export interface ParsedQuery {
  /** The tables and views that it reads, once each. The names of its WITH queries are not among them. */
  readonly tables: readonly TableName[];
  translate(options: TranslateOptions): Translation;
}

/**
 * Reads one query, or the query of a CREATE VIEW. This and `translate` throw a TranslationError.
 *
 * @example parse("SELECT sum(qty) / count(*) FROM shop.orders").translate({ resolve }).sql
 */
export function parse(text: string): ParsedQuery {
  const root = parseQuery(text);
  const tables = withinStack(
    () => new Map(tablesOf(root, new Set()).map((parts) => [JSON.stringify(parts), tableName(parts)])),
  );
  return { tables: [...tables.values()], translate: (options) => withinStack(() => translate(root, options)) };
}

/** A catalog's views repeat a few types thousands of times. */
const parsedTypes = new LRUCache<string, Type>({ max: 1000, memoMethod: (text) => resolveType(parseTypeSyntax(text)) });

/** A type in Athena's spelling, such as `array(row(id bigint))`. */
export function parseType(text: string): Type {
  return parsedTypes.memo(text);
}

/** A long chain such as `a + b + c ...` nests with no brackets, so only its depth on the stack shows it. */
function withinStack<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof RangeError ? pastLimit("The depth of an expression", MOST_DEPTH) : error;
  }
}

function translate(root: Query, options: TranslateOptions): Translation {
  let session = newSession(options);
  let rows = query(root, { session, named: new Map(), columns: [] }, false);
  const declared = options.columns?.map(({ name, type }) => ({ name, type: parseType(type) }));
  if (declared && !options.pointLiterals && showsDecimalLiterals(rows, declared)) {
    session = newSession({ ...options, pointLiterals: "decimal" });
    rows = query(root, { session, named: new Map(), columns: [] }, false);
  }
  const { sql, outputs } = declared ? asDeclared(rows, declared, session) : rows;
  return {
    sql,
    columns: outputs.map(({ name, type, partitionKey }) => ({ name, type, ...(partitionKey && { partitionKey }) })),
  };
}

function newSession(options: TranslateOptions): Session {
  const spent = { steps: 0, scans: 0 };
  let names = 0;
  const session: Session = {
    options,
    depth: 0,
    next: () => ++names,
    subquery: (inner, outer) => query(inner, outer, false),
    spend(budget, amount) {
      spent[budget] += amount;
      if (spent[budget] > BUDGETS[budget].most) throw pastLimit(BUDGETS[budget].what, BUDGETS[budget].most);
      return spent[budget];
    },
  };
  return session;
}

function tablesOf(root: Query, outerNames: ReadonlySet<string>): (readonly string[])[] {
  const names = new Set(outerNames);
  const tables = root.named.flatMap((definition) => {
    const found = tablesOf(definition.query, names);
    names.add(definition.name);
    return found;
  });
  walk([root.body, root.orderBy], (node) => {
    if (node.kind === "table" && (node.parts.length > 1 || !names.has(node.parts[0] as string)))
      tables.push(node.parts);
    if (node.kind === "query") tables.push(...tablesOf(node, names));
    return node.kind !== "query";
  });
  return tables;
}
