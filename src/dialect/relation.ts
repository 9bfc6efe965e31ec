// What the translator is told about the catalog, and what it gives back.
import type { Sql } from "../duckdb/sql.ts";
import type { PointLiterals } from "./literals.ts";
import type { Type } from "./types.ts";

/** A name in a FROM clause, in lower case. `"t$partitions"` is the table `t$partitions`. */
export interface TableName {
  /** `awsdatacatalog`, as a rule, where the text gives one. Whether to accept another is the resolver's choice. */
  readonly catalog?: string;
  /** Absent for a bare name, which the resolver looks for in its default database. */
  readonly database?: string;
  readonly table: string;
}

export interface RelationColumn {
  /** As DuckDB has it. */
  readonly name: string;
  readonly type: Type;
  /** Whether its value follows from partition keys alone. Expressions over such columns are written so as to prune. */
  readonly partitionKey?: boolean;
  /** Left out of `*`, as `_partition_time` should be. */
  readonly hidden?: boolean;
}

/** A table or view. Each `Sql` can stand after FROM and before an alias: a name, a macro's call or a bracketed query. */
export interface Relation {
  readonly sql: Sql;
  readonly columns: readonly RelationColumn[];
  /** The same rows with the column `"$path"` too. Without it, `"$path"` is refused. */
  readonly withPath?: Sql;
  /**
   * Serves `WHERE key = (SELECT max(key) FROM "t$partitions")`, on which DuckDB cannot prune. It gives a source that
   * holds at least the rows with the key's greatest value, with `"$path"` if `withPath` is set, or undefined if it has
   * none for this key. The filter is still applied.
   */
  newest?(key: string): Sql | undefined;
}

export interface TranslateOptions {
  /** Undefined for a name that is not in the catalog. It may also throw, and its error is passed on. */
  resolve(name: TableName): Relation | undefined;
  /** A view's declared columns, with Athena's type names such as `array(varchar)`. They apply by position. */
  readonly columns?: readonly { readonly name: string; readonly type: string }[];
  /** What `1.5` is: `double` as in Athena, or `decimal` as in Trino. By default a double, unless `columns` show otherwise. */
  readonly pointLiterals?: PointLiterals;
}

export interface Translation {
  /** One query, with no semicolon. It names nothing but DuckDB's own functions and what the resolver gave. */
  readonly sql: Sql;
  /** No two have one name. They can be handed back as a relation's columns, for views on this view. */
  readonly columns: readonly RelationColumn[];
}
