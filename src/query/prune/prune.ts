import type { EmitOptions } from "../../emit/options.ts";
import { nameKey } from "../../model/names.ts";
import type { Partition, TableSnapshot } from "../../model/snapshot.ts";
import { pinClock } from "../parse/clock.ts";
import { reparse } from "../parse/edits.ts";
import { plainNames } from "../parse/plain-names.ts";
import { findReferences, type Reference } from "../parse/references.ts";
import type { RunSql } from "../parse/run-sql.ts";
import { parseQuery, type Query } from "../parse/syntax.ts";
import type { OpenTable } from "../tables.ts";
import { type KeyFilter, keyFilter } from "./key-filter.ts";
import type { Selector } from "./selector.ts";

export interface Pruner {
  readonly runSql: RunSql;
  readonly selector: Selector;
  readonly options: EmitOptions;
  open(database: string, table: string): Promise<OpenTable>;
  /** Adds what Parquet footers say of these files' types. */
  withFileTypes(table: TableSnapshot): Promise<TableSnapshot>;
}

interface Filtered {
  readonly reference: Reference;
  readonly table: OpenTable;
  readonly filter: KeyFilter;
}

/** What one reference reads. */
export interface Read extends Filtered {
  /** It may cover only part of the table. */
  readonly listing: TableSnapshot;
  readonly kept: readonly Partition[];
}

/** Finds the partitions that each reference needs. The references belong to the query given back, not to `source`. */
export async function prune(source: string, pruner: Pruner): Promise<{ query: Query; references: Read[] }> {
  const { runSql, selector, options } = pruner;
  const opened = new Map<string, Promise<OpenTable>>();
  const filtersOf = (query: Query) =>
    Promise.all(
      findReferences(query).map(async (reference): Promise<Filtered> => {
        const key = nameKey(reference.database, reference.table);
        const opening = opened.get(key) ?? pruner.open(reference.database, reference.table);
        opened.set(key, opening);
        const table = await opening;
        return { reference, table, filter: await keyFilter(runSql, query, reference, table.definition, options) };
      }),
    );

  const written = await parseQuery(runSql, source);
  let query = await reparse(runSql, written, plainNames(written));
  let filtered = await filtersOf(query);

  // The clock is pinned only where that lets a condition on the keys be evaluated.
  const columns = filtered.flatMap(({ table }) => [...table.definition.columns, ...table.definition.keys]);
  const names = columns.map((column) => column.name);
  const pinned = await reparse(runSql, query, pinClock(query, Date.now(), names));
  if (pinned !== query) {
    const tighter = await filtersOf(pinned);
    if (tighter.some(({ filter }, at) => filter.sql() !== filtered[at]?.filter.sql()))
      [query, filtered] = [pinned, tighter];
  }

  const references = filtered.map(async (entry): Promise<Read> => {
    const listing = await entry.table.list(entry.filter, selector);
    const known = (slot: number) => listing.timed || slot < listing.definition.keys.length;
    const partitions = await selector.select(listing.partitions, entry.filter, { known });
    return { ...entry, listing, kept: (await pruner.withFileTypes({ ...listing, partitions })).partitions };
  });
  return { query, references: await Promise.all(references) };
}
