// Which rows of a table or view are compared, and how many bytes that makes Athena scan.
import type { StoredCatalog, StoredEntry } from "../build/stored-catalog.ts";
import { sql } from "../duckdb/sql.ts";
import type { Column } from "../model/columns.ts";
import type { TableDefinition } from "../model/definition.ts";
import { groupBy } from "../model/group-by.ts";
import { countBytes } from "../model/snapshot.ts";
import { keyProperty } from "../projection/projection.ts";
import type { Slice } from "./checksum/side.ts";
import { filterOn, idOf, type Key, keysOf, ownKeys, partitionsById, type Values } from "./partitions.ts";

export interface SampleOptions {
  /** Take every partition. */
  readonly all?: boolean;
  /** How many partitions of each table to take otherwise. The default is 3. */
  readonly partitions?: number;
  /** Set where the engine is Trino, which takes one value of an injected key in a query. */
  readonly trino?: string;
}

export interface Sample {
  /** Their values name a partition. */
  readonly keys: readonly Key[];
  /** The catalog's partitions that are taken, by `idOf` their values. */
  readonly partitions: readonly string[];
  /** Whether others are left out. */
  readonly sampled: boolean;
  /** Each takes one query. No two share a row. */
  readonly slices: readonly Slice[];
  /** One partition, which the catalog need not have. */
  sliceOf(values: Values): Slice;
}

const DEFAULT_PARTITIONS = 3;
/** Keeps a filter far below Athena's limits on the length of a query and the values of an injected key. */
const PARTITIONS_PER_QUERY = 100;

export const totalBytes = (items: readonly { readonly bytes: number }[]) =>
  items.reduce((total, { bytes }) => total + bytes, 0);

/** Athena refuses a query that does not name values for these. */
export function injectedKeys(definition: TableDefinition): Column[] {
  if (definition.layout.kind !== "projected") return [];
  return keysOf(definition).filter((key) => keyProperty(definition, key, "type")?.trim().toLowerCase() === "injected");
}

/** `reads` are the tables under the subject. Those that lack any of the keys are scanned whole by every query. */
export async function sampleOf(
  stored: StoredCatalog,
  reads: readonly StoredEntry[],
  keys: readonly Key[],
  { all, partitions: count = DEFAULT_PARTITIONS, trino }: SampleOptions,
): Promise<Sample> {
  const keyed = reads.filter(({ definition }) => ownKeys(definition, keys).length === keys.length);
  const wholeBytes = totalBytes(reads.filter((entry) => !keyed.includes(entry)));
  const sizes = new Map<string, number>();
  for (const entry of keyed) {
    for (const [id, partitions] of partitionsById(await stored.read(entry), keys)) {
      sizes.set(id, (sizes.get(id) ?? 0) + countBytes(partitions));
    }
  }
  const every = [...sizes.keys()];
  const sampled = !all && every.length > count;
  // The newest partition is likely to have grown since the build.
  const partitions = sampled ? spreadOver(keyed[0]?.timed ? every.slice(0, -1) : every, count) : every;
  const bytesOf = (ids: readonly string[]) => ids.reduce((bytes, id) => bytes + (sizes.get(id) ?? 0), wholeBytes);

  // With no filter but the one that Athena insists on, partitions that the catalog lacks show up too.
  const injected = reads.flatMap(({ definition }) => injectedKeys(definition)).map(({ name }) => name);
  const filtered = keys.filter(({ name }) => sampled || injected.includes(name));
  const isFiltered = (_: unknown, position: number) => filtered.includes(keys[position] as Key);
  const groups = [...groupBy(partitions, (id) => idOf(JSON.parse(id).filter(isFiltered)))];
  const perQuery = trino !== undefined && injected.length > 0 ? 1 : PARTITIONS_PER_QUERY;
  const slices = inBatches(groups, perQuery).map((batch): Slice => {
    const values = batch.map(([id]): Values => JSON.parse(id));
    return { where: filterOn(filtered, values), bytes: bytesOf(batch.flatMap(([, ids]) => ids)) };
  });
  return {
    keys,
    partitions,
    sampled,
    slices: slices.length > 0 ? slices : [{ where: () => sql`true`, bytes: wholeBytes }],
    sliceOf: (values) => ({ where: filterOn(keys, [values]), bytes: bytesOf([idOf(values)]) }),
  };
}

/** The last item, the first, and others at even steps between. */
function spreadOver<T>(items: readonly T[], count: number): T[] {
  const last = items.length - 1;
  const positionOf = (index: number) => (count === 1 ? last : Math.round((index * last) / (count - 1)));
  return Array.from({ length: count }, (_, index) => items[positionOf(index)] as T);
}

function inBatches<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}
