import type { RunSql } from "../../duckdb/run-sql.ts";
import type { EmitOptions } from "../../emit/options.ts";
import { isLive } from "../../model/formats.ts";
import { nameKey } from "../../model/names.ts";
import type { Partition, TableSnapshot } from "../../model/snapshot.ts";
import { pinClock } from "../parse/clock.ts";
import { reparse } from "../parse/edits.ts";
import { plainNames } from "../parse/plain-names.ts";
import { type Condition, findReferences, type Reference } from "../parse/references.ts";
import { type Node, parseQuery, type Query } from "../parse/syntax.ts";
import type { OpenTable } from "../tables.ts";
import { inWantedBuckets } from "./bucket-filter.ts";
import { filesForExtreme } from "./extremes.ts";
import { joinConditions } from "./joined-keys.ts";
import { type KeyFilter, keyFilter, slotFinder } from "./key-filter.ts";
import { withKnownValues } from "./known-values.ts";
import type { Premise, ReadAhead } from "./read-ahead.ts";
import type { Selector } from "./selector.ts";

export interface Pruner {
  readonly runSql: RunSql;
  readonly selector: Selector;
  readonly options: EmitOptions;
  open(database: string, table: string): Promise<OpenTable>;
  /** Adds what Parquet footers and Avro headers say of these files, and checks the ends of zstd files. */
  withFilesInspected(table: TableSnapshot): Promise<TableSnapshot>;
  /** Set for a translation of Athena's SQL, whose filters stand far above its tables. */
  outerConditions?(query: Query, reference: Reference): readonly Condition[];
  /** Whether each table has `"$path"` too. */
  readonly withPath?: boolean;
  /** Without it, no data file is read, and subqueries and joins prune nothing. */
  readonly readAhead?: ReadAhead;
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
  /** Whether only the files that decide a key's highest or lowest value are kept. */
  readonly forExtreme: boolean;
  /** Whether a value's hash ruled out some files. */
  readonly byBucket: boolean;
  readonly premises: readonly Premise[];
}

/** Finds the partitions that each reference needs. The references belong to the query given back, not to `source`. */
export async function prune(source: string, pruner: Pruner): Promise<{ query: Query; references: Read[] }> {
  const { runSql, selector, options, readAhead } = pruner;
  const opened = new Map<string, Promise<OpenTable>>();
  const filtersOf = (query: Query) =>
    Promise.all(
      findReferences(query).map(async (found): Promise<Filtered> => {
        const outer = pruner.outerConditions?.(query, found) ?? [];
        const reference = { ...found, conditions: [...found.conditions, ...outer] };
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
    const { filter, premises } = await filterByValues(entry, filtered, query, pruner);
    const listing = await entry.table.list(filter, selector);
    const known = (slot: number) => listing.timed || slot < listing.definition.keys.length;
    const byKeys = await selector.select(listing.partitions, filter, { known });
    const partitions = await inWantedBuckets(byKeys, listing.definition, { reference: entry.reference, query, runSql });
    const selected = { ...listing, partitions };
    const extreme = readAhead && (await filesForExtreme(entry.reference, selected, { query, options, readAhead }));
    const { partitions: kept } = await pruner.withFilesInspected({
      ...listing,
      partitions: (extreme ?? selected).partitions,
    });
    return {
      ...entry,
      filter,
      listing,
      kept,
      forExtreme: !!extreme,
      byBucket: partitions.length < byKeys.length,
      premises: [...premises, ...(extreme?.premises ?? [])],
    };
  });
  return { query, references: await Promise.all(references) };
}

/** A reference's filter, once the subqueries and joined tables that its keys are compared with have been read. */
async function filterByValues(
  { reference, table: { definition }, filter }: Filtered,
  all: readonly Filtered[],
  query: Query,
  { runSql, options, readAhead }: Pruner,
): Promise<{ filter: KeyFilter; premises: readonly Premise[] }> {
  if (!readAhead || definition.keys.length === 0 || isLive(definition.format)) return { filter, premises: [] };
  function columnsOf(relation: Node): readonly string[] {
    const other = all.find((entry) => entry.reference.site.node === relation)?.table.definition;
    if (!other || relation.column_name_alias?.length) return relation.column_name_alias ?? [];
    return [...other.columns, ...other.keys].flatMap(({ name, hidden }) => (hidden ? [] : [name]));
  }
  const written = [...reference.conditions, ...joinConditions(query, reference, columnsOf)];
  const { conditions, premises } = await withKnownValues(written, {
    query,
    runSql,
    readAhead,
    isKey: (column, { merged }) => slotFinder(reference, definition, options, merged)(column) !== undefined,
  });
  if (premises.length === 0) return { filter, premises };
  return { filter: await keyFilter(runSql, query, { ...reference, conditions }, definition, options), premises };
}
