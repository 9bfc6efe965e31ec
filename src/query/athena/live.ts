// Athena's SQL over what Glue has now. Tables become `glue.database.table`, for the rewriter, and views are written in.

import {
  greatestValues,
  partitionedTableOf,
  partitionsRelation,
  sourceKey,
  tableRelation,
  viewRelation,
} from "../../build/views/relations.ts";
import {
  assertNoCircle,
  DEFAULT_DATABASE,
  fromAthena,
  fromFirstText,
  MOST_LEVELS,
  type Translated,
  tooDeep,
  translateText,
} from "../../build/views/translate-view.ts";
import type { Relation } from "../../dialect/index.ts";
import type { RunSql } from "../../duckdb/run-sql.ts";
import { castText, join, name, type Sql, sql } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { UnsupportedError } from "../../model/errors.ts";
import { foundIn } from "../../model/problem.ts";
import type { TableSnapshot } from "../../model/snapshot.ts";
import type { SourceName, ViewDefinition } from "../../model/views.ts";
import type { Tables } from "../tables.ts";

/** A view is written out once for each mention, so each level of views can double the text. */
const MOST_CHARACTERS = 5_000_000;

/** For one query. Each table and view is looked up once. */
export class LiveTranslator {
  readonly #tables: Tables;
  readonly #runSql: RunSql;
  readonly #views = new Map<string, Relation>();
  readonly #listings = new Map<string, TableSnapshot>();

  constructor(tables: Tables, runSql: RunSql) {
    this.#tables = tables;
    this.#runSql = runSql;
  }

  async query(text: string, defaultDatabase = DEFAULT_DATABASE): Promise<Sql> {
    return (await fromAthena(text, { defaultDatabase }, { relationsOf: (names) => this.#relationsOf(names, []) })).sql;
  }

  /** `outer` has the views that are being translated, the outermost first. */
  async view(definition: ViewDefinition, outer: readonly string[] = []): Promise<Translated> {
    const label = `${definition.database}.${definition.name}`;
    assertNoCircle(outer, label);
    if (outer.length >= MOST_LEVELS) throw tooDeep();
    const relationsOf = (names: readonly SourceName[]) => this.#relationsOf(names, [...outer, label]);
    const around = { relationsOf, runSql: this.#runSql };
    const translated = await fromFirstText(definition.texts, (text) => translateText(text, definition, around));
    if (translated.sql.length <= MOST_CHARACTERS) return translated;
    const message = `With its views written out it is over ${MOST_CHARACTERS.toLocaleString("en-US")} characters long; query it in a built catalog.`;
    throw new UnsupportedError("untranslatable-sql", message);
  }

  async #relationsOf(names: readonly SourceName[], chain: readonly string[]): Promise<Relation[]> {
    // Glue is asked for all of them at once. Views are then translated in turn, so that a circle is seen.
    const views = await Promise.all(
      names.map((read) => (partitionedTableOf(read) ? undefined : this.#tables.view(read.database, read.table))),
    );
    const partitioned = new Set(names.flatMap((read) => partitionedTableOf(read) ?? []).map(sourceKey));
    const relations: Relation[] = [];
    for (const [index, read] of names.entries()) {
      const [view, base] = [views[index], partitionedTableOf(read)];
      if (view) relations.push(await this.#viewRelation(read, view, chain));
      else if (base) relations.push(partitionsOf(await this.#whole(base)));
      else relations.push(await this.#tableRelation(read, partitioned.has(sourceKey(read))));
    }
    return relations;
  }

  /** `$partitions` and the newest partition must come from one listing. */
  async #whole(read: SourceName): Promise<TableSnapshot> {
    const listing = this.#listings.get(sourceKey(read)) ?? (await this.#tables.whole(read.database, read.table));
    this.#listings.set(sourceKey(read), listing);
    return listing;
  }

  async #viewRelation(read: SourceName, view: ViewDefinition, chain: readonly string[]): Promise<Relation> {
    const known = this.#views.get(sourceKey(read));
    if (known) return known;
    const translated = await this.view(view, chain).catch((error) => {
      throw foundIn(`The view ${read.database}.${read.table}`, error);
    });
    const relation = await viewRelation(sql`(${translated.sql})`, translated.columns);
    this.#views.set(sourceKey(read), relation);
    return relation;
  }

  async #tableRelation({ database, table }: SourceName, mayWantNewest: boolean): Promise<Relation> {
    const { definition } = await this.#tables.open(await this.#tables.metadata(database, table));
    const partitions = mayWantNewest ? (await this.#whole({ database, table })).partitions : [];
    const greatest = greatestValues(
      definition.keys,
      partitions.map(({ values }) => values),
    );
    const source = name("glue", database, table);
    function newest(key: string): Sql | undefined {
      const value = greatest.get(key);
      return value && sql`(SELECT * FROM ${source} WHERE ${name(key)} = ${value})`;
    }
    // Only a listing tells whether there is a partition time, which Athena has not.
    return tableRelation({ definition, timed: false }, {}, { sql: source, withPath: source, newest });
  }
}

function partitionsOf(table: TableSnapshot): Relation {
  const keys = table.definition.keys.map(
    (key, index) => sql`"$values"[${index + 1}]::${typeSql(key.type)} AS ${name(key.name)}`,
  );
  const rows = castText(table.partitions.map(({ values }) => values));
  return partitionsRelation(
    table,
    sql`(SELECT DISTINCT ${join(keys)} FROM (SELECT unnest(${rows}::VARCHAR[][]) AS "$values"))`,
  );
}
