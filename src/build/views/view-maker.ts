// Turns definitions into views, each after those that it reads.

import { typedQuery, viewStatements } from "../../emit/views/sql-views.ts";
import { CatalogError, UnsupportedError } from "../../model/errors.ts";
import { type CatalogView, type NamedView, notBuilt, type SourceName, type ViewText } from "../../model/views.ts";
import { asDeclared, fromOwnSql, inFile, withComment } from "./own-sql.ts";
import { RejectedSql, Sandbox } from "./sandbox.ts";
import { assertNoCircle, fromAthena, fromFirstText, MOST_LEVELS, tooDeep, translateText } from "./translate-view.ts";
import {
  digestOfInputs,
  type Finish,
  type Input,
  type InputRequest,
  levelAbove,
  type Made,
  ViewInputs,
} from "./view-inputs.ts";

export interface ViewRequest extends InputRequest {
  /** The existing output's view of this name. */
  lastGood?(view: NamedView): CatalogView | undefined;
  /** Whether those were made by this very code, so that their SQL can be kept. */
  readonly reuses?: boolean;
}

export interface Outcome {
  readonly named: NamedView;
  /** Beside an `error`, this is the last good definition over today's tables. */
  readonly made?: CatalogView;
  readonly error?: CatalogError;
  /** How many views it stands on top of, plus one. */
  readonly level: number;
}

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
  readonly #inputs: ViewInputs;

  constructor(request: ViewRequest) {
    this.#request = request;
    this.sandbox = new Sandbox(request.options);
    this.#inputs = new ViewInputs(request, this.sandbox);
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
    const finish: Finish = async (below) => {
      const { made, level } = await this.outcomeOf(below, chain);
      if (made) return { made, level };
      throw notBuilt(below);
    };
    try {
      const { level, ...content } =
        (file ? undefined : await this.#reused(named, finish)) ??
        (await fromFirstText(texts, (text) =>
          file && text.dialect === "duckdb"
            ? fromOwnSql(named, text.sql, { inputs: this.#inputs, sandbox: this.sandbox, finish })
            : this.#translated(named, text, finish),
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
  async #reused(named: NamedView, finish: Finish): Promise<Made | undefined> {
    const old = this.#request.reuses ? this.#request.lastGood?.(named) : undefined;
    // A text that was passed over may work now.
    if (!old || !isSame(old, named) || old.dialect !== named.definition.texts[0]?.dialect) return undefined;
    const inputs = await this.#inputs.of(old.reads, finish).catch(() => undefined);
    if (!inputs || digestOfInputs(inputs) !== old.inputs) return undefined;
    const { dialect, sql: query, columns, reads } = old;
    return { dialect, sql: query, columns, reads, inputs: old.inputs, level: levelAbove(inputs) };
  }

  async #translated({ definition }: NamedView, text: ViewText, finish: Finish): Promise<Made> {
    let inputs: Input[] = [];
    const relationsOf = async (names: readonly SourceName[]) => {
      inputs = await this.#inputs.of(names, finish);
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
}

const isSame = (a: NamedView, b: NamedView) => JSON.stringify(a.definition) === JSON.stringify(b.definition);
