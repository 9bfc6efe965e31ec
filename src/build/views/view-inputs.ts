// The tables and views that a view's names stand for.

import { digestOf } from "../../cache/disk-store.ts";
import type { Relation } from "../../dialect/index.ts";
import { type SelectionOptions, selectionOf } from "../../discover/sources/selection.ts";
import { name, type Sql, sql } from "../../duckdb/sql.ts";
import type { EmitOptions } from "../../emit/options.ts";
import { typedQuery } from "../../emit/views/sql-views.ts";
import { UnsupportedError } from "../../model/errors.ts";
import { nameKey, partitionsViewName } from "../../model/names.ts";
import type { KeyValue } from "../../model/snapshot.ts";
import type { CatalogView, NamedView, SourceName } from "../../model/views.ts";
import {
  builtRelation,
  greatestValues,
  partitionedTableOf,
  partitionsRelation,
  sourceKey,
  type TableShape,
  viewRelation,
} from "./relations.ts";
import type { Sandbox } from "./sandbox.ts";

export interface InputRequest {
  readonly tables: readonly TableShape[];
  /** No two have one name, and none has a table's. */
  readonly views: readonly NamedView[];
  readonly options: EmitOptions & SelectionOptions & { readonly signal?: AbortSignal };
  /** The key values of each of a table's partitions. */
  keyValues(table: TableShape): Promise<readonly (readonly KeyValue[])[]>;
  /** Whether a user's object has this name, so that the view will not be written. */
  isTaken?(view: NamedView): boolean;
}

/** A table or a finished view, as another view reads it. */
export interface Input {
  /** Equal where the relation is. */
  readonly signature: unknown;
  readonly level: number;
  /** Also adds it to the sandbox. */
  relation(text: string): Promise<Relation>;
}

/** A view's content. `level` is how many views it stands on top of, plus one. */
export type Made = Omit<CatalogView, keyof NamedView | "kind"> & { readonly level: number };

/** Makes a view that another one reads. It throws if that view cannot be made. */
export type Finish = (view: NamedView) => Promise<{ made: CatalogView; level: number }>;

export const isTable = (one: TableShape | NamedView): one is TableShape => "timed" in one;
export const digestOfInputs = (inputs: readonly Input[]) =>
  digestOf(JSON.stringify(inputs.map((input) => input.signature)));
export const levelAbove = (inputs: readonly Input[]) => Math.max(0, ...inputs.map((input) => input.level)) + 1;

export class ViewInputs {
  readonly #request: InputRequest;
  readonly #sandbox: Sandbox;
  /** By Athena's names, and by DuckDB's. */
  readonly #bySource = new Map<string, TableShape | NamedView>();
  readonly #byName = new Map<string, TableShape | NamedView>();
  readonly #greatest = new Map<TableShape, Map<string, Sql>>();
  readonly #signatures = new Map<TableShape, string>();

  constructor(request: InputRequest, sandbox: Sandbox) {
    this.#request = request;
    this.#sandbox = sandbox;
    const isFromGlue = (one: TableShape | NamedView) =>
      isTable(one) ? one.definition.source === "glue" : !one.definition.file;
    for (const one of [...request.tables, ...request.views]) {
      const key = sourceKey({ database: one.definition.database, table: one.definition.name });
      if (isFromGlue(one) || !this.#bySource.has(key)) this.#bySource.set(key, one);
      this.#byName.set(nameKey(one.schema, one.view), one);
    }
  }

  /** What has this name in DuckDB. */
  named(schema: string, view: string): TableShape | NamedView | undefined {
    return this.#byName.get(nameKey(schema, view));
  }

  /** One for each of Athena's names. */
  async of(names: readonly SourceName[], finish: Finish): Promise<Input[]> {
    const inputs: Input[] = [];
    const partitioned = new Set(names.flatMap((read) => partitionedTableOf(read) ?? []).map(sourceKey));
    for (const read of names) {
      const own = this.#bySource.get(sourceKey(read)) ?? this.#fileNamed(read);
      const base = partitionedTableOf(read);
      const found = own ?? (base && this.#bySource.get(sourceKey(base)));
      if (found && isTable(found)) {
        inputs.push(
          own ? await this.#tableInput(found, partitioned.has(sourceKey(read))) : this.#partitionsInput(found),
        );
      } else if (found && own && !found.definition.macro) {
        inputs.push(await this.#viewInput(found, finish));
      } else {
        throw missing(base ?? read, this.#request.options);
      }
    }
    return inputs;
  }

  #fileNamed({ database, table }: SourceName): NamedView | undefined {
    const found = this.named(database, table);
    return found && !isTable(found) && found.definition.file ? found : undefined;
  }

  /** The newest partition is written into the view, which is therefore made again whenever that changes. */
  async #tableInput(table: TableShape, mayWantNewest: boolean): Promise<Input> {
    const { schema, view, definition, timed } = table;
    if (mayWantNewest && !this.#greatest.has(table)) {
      this.#greatest.set(table, greatestValues(definition.keys, await this.#request.keyValues(table)));
    }
    const greatest = (mayWantNewest && this.#greatest.get(table)) || new Map<string, Sql>();
    if (!this.#signatures.has(table)) {
      const { columns, keys, layout, format } = definition;
      this.#signatures.set(
        table,
        digestOf(JSON.stringify([schema, view, timed, columns, keys, layout.kind, format.kind])),
      );
    }
    return {
      signature: [this.#signatures.get(table), ...greatest],
      level: 0,
      relation: async (text) => {
        this.#sandbox.addTable(table, mayWantNewest || /\$path/i.test(text));
        return builtRelation(table, this.#request.options, (key) => {
          const value = greatest.get(key);
          return value && sql`${name(key)} := ${value}`;
        });
      },
    };
  }

  #partitionsInput(table: TableShape): Input {
    const { schema, view, definition } = table;
    return {
      signature: [schema, view, definition.keys, definition.layout.kind],
      level: 0,
      relation: async () => {
        this.#sandbox.addTable(table, true);
        return partitionsRelation(table, name(schema, partitionsViewName(view)));
      },
    };
  }

  async #viewInput(named: NamedView, finish: Finish): Promise<Input> {
    const { made, level } = await finish(named);
    // A view that someone made by hand may mean anything, so Athena's views go on reading Athena's.
    const source = this.#request.isTaken?.(named) ? sql`(${typedQuery(made)})` : name(made.schema, made.view);
    return {
      signature: [source, made.columns],
      level,
      relation: () => {
        this.#sandbox.addView(made, made.columns);
        return viewRelation(source, made.columns);
      },
    };
  }
}

function missing({ database, table }: SourceName, { include, exclude }: SelectionOptions): UnsupportedError {
  const leavesOut = (options: SelectionOptions) => !selectionOf(options).table(database, table);
  let why = "which is not in the catalog; check that it exists and is not skipped";
  if (leavesOut({ exclude })) why = "which --exclude leaves out; stop excluding it, or exclude this view too";
  else if (leavesOut({ include })) why = "which --include leaves out; include it too, or exclude this view";
  return new UnsupportedError("missing-table", `It reads ${database}.${table}, ${why}.`);
}
