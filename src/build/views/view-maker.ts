// Turns definitions into views, each after those that it reads.

import { digestOf } from "../../cache/disk-store.ts";
import { type Relation, TranslationError } from "../../dialect/index.ts";
import { name, type Sql, sql, verbatim } from "../../duckdb/sql.ts";
import type { EmitOptions } from "../../emit/options.ts";
import { macroStatement, typedQuery, viewStatements } from "../../emit/views/sql-views.ts";
import { CatalogError, UnsupportedError } from "../../model/errors.ts";
import { nameKey, partitionsViewName } from "../../model/names.ts";
import type { KeyValue } from "../../model/snapshot.ts";
import {
  type CatalogView,
  type NamedView,
  notBuilt,
  type SourceName,
  type ViewColumn,
  type ViewText,
} from "../../model/views.ts";
import { mentionsIn } from "./duckdb-text.ts";
import {
  builtRelation,
  greatestValues,
  partitionedTableOf,
  partitionsRelation,
  sourceKey,
  type TableShape,
  viewColumnOf,
  viewRelation,
} from "./relations.ts";
import { RejectedSql, Sandbox } from "./sandbox.ts";
import {
  assertNoCircle,
  declaredType,
  fromAthena,
  fromFirstText,
  MOST_LEVELS,
  tooDeep,
  translateText,
} from "./translate-view.ts";

export interface ViewRequest {
  readonly tables: readonly TableShape[];
  /** No two have one name, and none has a table's. */
  readonly views: readonly NamedView[];
  readonly options: EmitOptions & { readonly signal?: AbortSignal };
  /** The key values of each of a table's partitions. */
  keyValues(table: TableShape): Promise<readonly (readonly KeyValue[])[]>;
  /** The existing output's view of this name. */
  lastGood?(view: NamedView): CatalogView | undefined;
  /** Whether those were made by this very code, so that their SQL can be kept. */
  readonly reuses?: boolean;
  /** Whether a user's object has this name, so that the view will not be written. */
  isTaken?(view: NamedView): boolean;
}

export interface Outcome {
  readonly named: NamedView;
  /** Beside an `error`, this is the last good definition over today's tables. */
  readonly made?: CatalogView;
  readonly error?: CatalogError;
  /** How many views it stands on top of, plus one. */
  readonly level: number;
}

/** A table or a finished view, as another view reads it. */
interface Input {
  /** Equal where the relation is. */
  readonly signature: unknown;
  readonly level: number;
  /** Also adds it to the sandbox. */
  relation(text: string): Promise<Relation>;
}

type Made = Omit<CatalogView, keyof NamedView | "kind"> & { readonly level: number };

const labelOf = ({ schema, view }: NamedView) => `${schema}.${view}`;

/** One outcome for each view, in an order in which they can be created. */
export async function makeViews(request: ViewRequest): Promise<Outcome[]> {
  const maker = new ViewMaker(request);
  try {
    for (const view of request.views) await maker.outcomeOf(view, []);
    return [...maker.outcomes.values()];
  } finally {
    await maker.sandbox.close();
  }
}

class ViewMaker {
  readonly outcomes = new Map<NamedView, Outcome>();
  readonly sandbox: Sandbox;
  readonly #request: ViewRequest;
  /** By Athena's names, and by DuckDB's. */
  readonly #bySource = new Map<string, TableShape | NamedView>();
  readonly #byName = new Map<string, TableShape | NamedView>();
  readonly #greatest = new Map<TableShape, Map<string, Sql>>();
  readonly #signatures = new Map<TableShape, string>();

  constructor(request: ViewRequest) {
    this.#request = request;
    this.sandbox = new Sandbox(request.options);
    const isFromGlue = (one: TableShape | NamedView) =>
      "timed" in one ? one.definition.source === "glue" : !one.definition.file;
    for (const one of [...request.tables, ...request.views]) {
      const key = sourceKey({ database: one.definition.database, table: one.definition.name });
      if (isFromGlue(one) || !this.#bySource.has(key)) this.#bySource.set(key, one);
      this.#byName.set(nameKey(one.schema, one.view), one);
    }
  }

  async outcomeOf(named: NamedView, chain: readonly string[]): Promise<Outcome> {
    const known = this.outcomes.get(named);
    if (known) return known;
    assertNoCircle(chain, labelOf(named));
    this.#request.options.signal?.throwIfAborted();
    let outcome = await this.#attempt(named, chain);
    const old = this.#request.lastGood?.(named);
    // A file that was deleted has not failed.
    if (outcome.error && old && (named.definition.file || !old.definition.file) && !isSame(old, named)) {
      const { made, level } = await this.#attempt({ ...named, definition: old.definition, stale: true }, chain);
      outcome = { ...outcome, made, level };
    }
    this.outcomes.set(named, outcome);
    return outcome;
  }

  async #attempt(named: NamedView, outer: readonly string[]): Promise<Outcome> {
    const { file, macro, texts } = named.definition;
    const chain = [...outer, labelOf(named)];
    try {
      const { level, ...content } =
        (file ? undefined : await this.#reused(named, chain)) ??
        (await fromFirstText(texts, (text) =>
          file && text.dialect === "duckdb" ? this.#ownSql(named, text, chain) : this.#translated(named, text, chain),
        ));
      if (level > MOST_LEVELS) throw tooDeep();
      const made: CatalogView = { ...named, kind: macro?.kind ?? "view", ...content };
      // This throws for a name that SQL cannot hold.
      viewStatements(made);
      return { named, made, level };
    } catch (error) {
      if (!(error instanceof CatalogError)) throw error;
      return { named, error: file ? inFile(file, error) : error, level: 0 };
    }
  }

  /** Spares a rebuild the parser and the sandbox, where nothing that a view depends on has changed. */
  async #reused(named: NamedView, chain: readonly string[]): Promise<Made | undefined> {
    const old = this.#request.reuses ? this.#request.lastGood?.(named) : undefined;
    // A text that was passed over may work now.
    if (!old || !isSame(old, named) || old.dialect !== named.definition.texts[0]?.dialect) return undefined;
    const inputs = await this.#inputsOf(old.reads, chain).catch(() => undefined);
    if (!inputs || digestOfInputs(inputs) !== old.inputs) return undefined;
    const { dialect, sql: query, columns, reads } = old;
    return { dialect, sql: query, columns, reads, inputs: old.inputs, level: levelAbove(inputs) };
  }

  async #translated({ definition }: NamedView, text: ViewText, chain: readonly string[]): Promise<Made> {
    let inputs: Input[] = [];
    const relationsOf = async (names: readonly SourceName[]) => {
      inputs = await this.#inputsOf(names, chain);
      const relations = [];
      for (const input of inputs) relations.push(await input.relation(text.sql));
      return relations;
    };
    const translated = definition.file
      ? await fromAthena(text.sql, { defaultDatabase: definition.defaultDatabase }, { relationsOf })
      : await translateText(text, definition, { relationsOf, runSql: this.sandbox.runSql });
    const columns = definition.file
      ? await asDeclared(translated.columns, definition)
      : translated.columns.map((column, index) => withComment(column, definition.columns?.[index]?.comment));
    await this.sandbox.bind(typedQuery({ sql: translated.sql, columns })).catch((error) => {
      // Its line is one of the translation.
      throw error instanceof RejectedSql ? new UnsupportedError(error.code, error.message, { cause: error }) : error;
    });
    return { ...translated, columns, inputs: digestOfInputs(inputs), level: levelAbove(inputs) };
  }

  /** The user's own DuckDB SQL stays as it is written. Its names are DuckDB's, and a bare one is in its own schema. */
  async #ownSql(named: NamedView, { sql: text }: ViewText, chain: readonly string[]): Promise<Made> {
    const { schema, definition } = named;
    const query = definition.macro?.kind === "macro" ? `SELECT ${text}` : text;
    const reads = new Map<string, SourceName>();
    let [level, readsRows] = [1, false];
    for (const { database, table, isCall } of await mentionsIn(query, this.sandbox.runSql)) {
      const base = partitionedTableOf({ database: schema, table })?.table ?? table;
      const [found] = (database ? [database] : [schema, "main"]).flatMap(
        (within) => this.#byName.get(nameKey(within, base)) ?? [],
      );
      if (!found || (isCall && !("timed" in found) && !found.definition.macro)) continue;
      reads.set(labelOf(found as NamedView), { database: found.definition.database, table: found.definition.name });
      if ("timed" in found) {
        this.sandbox.addTable(found, true);
        readsRows = true;
        continue;
      }
      const { made, level: below } = await this.#finished(found, chain);
      if (made.kind === "view") this.sandbox.addView(made, made.columns);
      level = Math.max(level, below + 1);
      readsRows ||= made.kind === "view" || made.readsRows === true;
    }

    const made = { dialect: "duckdb", sql: text, reads: [...reads.values()], level } as const;
    if (!definition.macro) {
      const columns = await asDeclared(await this.sandbox.describe(schema, verbatim(text)), definition);
      await this.sandbox.run(schema, sql`DESCRIBE ${typedQuery({ sql: text, columns })}`);
      return { ...made, columns };
    }
    const macro: CatalogView = { ...named, ...made, kind: definition.macro.kind, columns: [] };
    // As it is written, DuckDB checks its body. As it is stored, it must at least parse.
    await this.sandbox.run(schema, macroStatement(macro));
    await this.sandbox.run(schema, macroStatement({ ...macro, readsRows }));
    return { ...made, columns: [], readsRows };
  }

  async #finished(named: NamedView, chain: readonly string[]): Promise<{ made: CatalogView; level: number }> {
    const { made, level } = await this.outcomeOf(named, chain);
    if (made) return { made, level };
    throw notBuilt(named);
  }

  async #inputsOf(names: readonly SourceName[], chain: readonly string[]): Promise<Input[]> {
    const inputs: Input[] = [];
    const partitioned = new Set(names.flatMap((read) => partitionedTableOf(read) ?? []).map(sourceKey));
    for (const read of names) {
      const own = this.#bySource.get(sourceKey(read)) ?? this.#fileNamed(read);
      const base = partitionedTableOf(read);
      const found = own ?? (base && this.#bySource.get(sourceKey(base)));
      if (found && "timed" in found) {
        inputs.push(
          own ? await this.#tableInput(found, partitioned.has(sourceKey(read))) : this.#partitionsInput(found),
        );
      } else if (found && own && !found.definition.macro) {
        inputs.push(await this.#viewInput(found, chain));
      } else {
        throw new UnsupportedError(
          "missing-table",
          `It reads ${read.database}.${read.table}, which is not in the catalog; check that it exists, is selected and is not skipped.`,
        );
      }
    }
    return inputs;
  }

  #fileNamed({ database, table }: SourceName): NamedView | undefined {
    const found = this.#byName.get(nameKey(database, table));
    return found && !("timed" in found) && found.definition.file ? found : undefined;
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
        this.sandbox.addTable(table, mayWantNewest || /\$path/i.test(text));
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
        this.sandbox.addTable(table, true);
        return partitionsRelation(table, name(schema, partitionsViewName(view)));
      },
    };
  }

  async #viewInput(named: NamedView, chain: readonly string[]): Promise<Input> {
    const { made, level } = await this.#finished(named, chain);
    // A view that someone made by hand may mean anything, so Athena's views go on reading Athena's.
    const source = this.#request.isTaken?.(named) ? sql`(${typedQuery(made)})` : name(made.schema, made.view);
    return {
      signature: [source, made.columns],
      level,
      relation: () => {
        this.sandbox.addView(made, made.columns);
        return viewRelation(source, made.columns);
      },
    };
  }
}

const isSame = (a: NamedView, b: NamedView) => JSON.stringify(a.definition) === JSON.stringify(b.definition);
const digestOfInputs = (inputs: readonly Input[]) => digestOf(JSON.stringify(inputs.map((input) => input.signature)));
const levelAbove = (inputs: readonly Input[]) => Math.max(0, ...inputs.map((input) => input.level)) + 1;
const withComment = (column: ViewColumn, comment: string | undefined) => (comment ? { ...column, comment } : column);

/** A file that stands in for one of Glue's views gives that view's columns first, in their order and with their types. */
async function asDeclared(
  own: readonly ViewColumn[],
  { columns = [] }: NamedView["definition"],
): Promise<ViewColumn[]> {
  const rest = new Map(own.map((column) => [nameKey(column.name), column]));
  const first: ViewColumn[] = [];
  for (const declared of columns) {
    const found = rest.get(nameKey(declared.name));
    if (!found) {
      const message = `It stands in for a view with the column ${declared.name}, which it lacks; add it.`;
      throw new CatalogError("invalid-column", message);
    }
    rest.delete(nameKey(declared.name));
    // The view may have been skipped for this very type.
    const type = await declaredType(declared).catch(() => undefined);
    first.push(withComment(type ? viewColumnOf({ name: declared.name, type }) : found, declared.comment));
  }
  return [...first, ...rest.values()];
}

/** A fault in the user's own SQL is a failure, and names the file and the line. */
function inFile({ path, line }: { path: string; line: number }, cause: CatalogError): CatalogError {
  const within = (cause instanceof TranslationError || cause instanceof RejectedSql ? cause.line : undefined) ?? 1;
  const reason = cause instanceof TranslationError ? cause.reason : cause.message;
  return new CatalogError(cause.code, `${path}, line ${line + within - 1}: ${reason}`, { cause });
}
