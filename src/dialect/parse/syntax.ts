// The part of Athena's SQL that we translate, as plain data. Names are in lower case, since Athena ignores case.

export interface TypeSyntax {
  readonly name: string;
  readonly parameters: readonly (TypeSyntax | number)[];
  /** Set on a row's field. */
  readonly field?: string;
}

export type Expression = { readonly line: number } & (
  | { readonly kind: "literal"; readonly type: string; readonly text: string }
  | { readonly kind: "interval"; readonly text: string; readonly unit: string; readonly negative: boolean }
  /** A column or a lambda's parameter, perhaps with a table before it and fields after it. */
  | { readonly kind: "name"; readonly parts: readonly string[]; readonly spelling: string }
  /** What `*` stands for: a column of the FROM clause, by its place. */
  | { readonly kind: "column"; readonly index: number }
  | { readonly kind: "field"; readonly row: Expression; readonly name: string }
  | Call
  | { readonly kind: "cast"; readonly value: Expression; readonly type: TypeSyntax; readonly orNull: boolean }
  | { readonly kind: "lambda"; readonly parameters: readonly string[]; readonly body: Expression }
  | { readonly kind: "subquery" | "exists"; readonly query: Query }
  /** `IN (query)` is `= ANY (query)`. */
  | {
      readonly kind: "quantified";
      readonly value: Expression;
      readonly operator: string;
      readonly quantifier: "any" | "all";
      readonly query: Query;
    }
);

/** A function, or an operator under its name in capitals or signs: `+`, `LIKE`, `CASE`. */
export interface Call {
  readonly kind: "call";
  readonly name: string;
  readonly args: readonly Expression[];
  readonly distinct?: boolean;
  readonly orderBy?: readonly SortItem[];
  readonly filter?: Expression;
  readonly ignoreNulls?: boolean;
  readonly over?: Window;
}

export interface SortItem {
  readonly value: Expression;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export interface Window {
  /** The named window that this one extends. */
  readonly base?: string;
  readonly partitionBy: readonly Expression[];
  readonly orderBy: readonly SortItem[];
  readonly frame?: { readonly unit: "rows" | "range" | "groups"; readonly start: Bound; readonly end: Bound };
}

/** With no offset, a side is unbounded. */
export interface Bound {
  readonly side: "preceding" | "current" | "following";
  readonly offset?: Expression;
}

export interface Query {
  readonly kind: "query";
  readonly line: number;
  readonly named: readonly NamedQuery[];
  readonly body: QueryBody;
  readonly orderBy: readonly SortItem[];
  readonly offset?: bigint;
  readonly limit?: bigint;
}

export interface NamedQuery {
  readonly name: string;
  readonly columns?: readonly string[];
  readonly query: Query;
}

export type QueryBody = Query | Select | Values | SetOperation;

export interface Values {
  readonly kind: "values";
  readonly line: number;
  readonly rows: readonly Expression[];
}

export interface SetOperation {
  readonly kind: "set";
  readonly line: number;
  readonly operator: "union" | "intersect" | "except";
  readonly all: boolean;
  readonly operands: readonly QueryBody[];
}

export interface Select {
  readonly kind: "select";
  readonly line: number;
  readonly distinct: boolean;
  readonly items: readonly SelectItem[];
  readonly from?: From;
  readonly where?: Expression;
  readonly groupBy?: readonly Grouping[];
  readonly having?: Expression;
  readonly windows: ReadonlyMap<string, Window>;
}

export type SelectItem =
  /** An alias keeps its case, since it may name a result's column. */
  | { readonly kind: "value"; readonly value: Expression; readonly alias?: string }
  | { readonly kind: "star"; readonly of?: Expression };

export interface Grouping {
  readonly kind: "plain" | "rollup" | "cube" | "sets";
  readonly sets: readonly (readonly Expression[])[];
}

export type From = { readonly line: number } & (
  | { readonly kind: "table"; readonly parts: readonly string[] }
  | { readonly kind: "derived"; readonly query: Query; readonly lateral: boolean }
  | { readonly kind: "unnest"; readonly values: readonly Expression[]; readonly ordinality: boolean }
  | { readonly kind: "alias"; readonly of: From; readonly name: string; readonly columns?: readonly string[] }
  | Join
);

export interface Join {
  readonly kind: "join";
  readonly type: "cross" | "inner" | "left" | "right" | "full";
  readonly left: From;
  readonly right: From;
  readonly on?: Expression;
  readonly using?: readonly string[];
}

/** Calls `visit` on every node below this one, outermost first. Where it returns false, that node is not entered. */
export function walk(node: unknown, visit: (node: Expression | QueryBody | From) => boolean): void {
  if (typeof node !== "object" || node === null) return;
  if ("line" in node && !visit(node as Expression)) return;
  for (const child of node instanceof Map ? node.values() : Object.values(node)) walk(child, visit);
}
