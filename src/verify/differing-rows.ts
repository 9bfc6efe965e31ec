// Finds the rows behind unequal checksums without fetching the partition. Both engines sum up its rows in buckets by
// hash, and only the rows of buckets that differ are fetched.
import {
  allColumns,
  type Buckets,
  type CountedRow,
  countDistinct,
  fetchRows,
  type Sides,
  type Slice,
  splitBuckets,
} from "./checksum/side.ts";

/** The rows that each side has more often than the other. */
export interface DifferingRows {
  readonly catalog: readonly CountedRow[];
  readonly remote: readonly CountedRow[];
  /** No other row differs. */
  readonly isComplete: boolean;
}

/** Five of Athena's pages. */
const MOST_FETCHED_ROWS = 5000;
/** One split takes 20 million rows down to what can be fetched, and two take 80 billion. Each costs a scan. */
const SPLIT_INTO = 4096;
const MOST_SPLITS = 2;
const MOST_BUCKETS = 500;

export async function findDifferingRows(
  sides: Sides,
  slice: Slice,
  { rows, agreeing }: { readonly rows: number; readonly agreeing: readonly number[] },
): Promise<DifferingRows> {
  let buckets: Buckets = { columns: await bucketColumns(sides, slice, rows, agreeing), modulus: 1, remainders: [0] };
  let size = rows;
  let isComplete = true;
  for (let split = 0; split < MOST_SPLITS && size > MOST_FETCHED_ROWS; split++) {
    const modulus = buckets.modulus * SPLIT_INTO;
    const differing = await differingBuckets(sides, slice, buckets, modulus);
    if (differing.length === 0) return { catalog: [], remote: [], isComplete: false };
    const remainders: number[] = [];
    size = 0;
    for (const bucket of differing.slice(0, MOST_BUCKETS)) {
      if (size > 0 && size + bucket.rows > MOST_FETCHED_ROWS) break;
      remainders.push(bucket.remainder);
      size += bucket.rows;
    }
    isComplete &&= remainders.length === differing.length;
    buckets = { ...buckets, modulus, remainders };
  }
  const ours = await fetchRows(sides.catalog, slice, buckets, MOST_FETCHED_ROWS + 1);
  const theirs = await fetchRows(sides.remote, slice, buckets, MOST_FETCHED_ROWS + 1);
  // A row that is missing from a list that was cut short may not be missing at all.
  if (Math.max(ours.length, theirs.length) > MOST_FETCHED_ROWS) return { catalog: [], remote: [], isComplete: false };
  return { catalog: surplus(ours, theirs), remote: surplus(theirs, ours), isComplete };
}

/** Hashing only the columns that agree puts both versions of a row in one bucket, if they tell most rows apart. */
async function bucketColumns({ catalog }: Sides, slice: Slice, rows: number, agreeing: readonly number[]) {
  const isWorthAsking = rows > MOST_FETCHED_ROWS && agreeing.length > 0;
  return isWorthAsking && (await countDistinct(catalog, slice, agreeing)) > rows / 2 ? agreeing : allColumns(catalog);
}

/** Smallest first. */
async function differingBuckets(sides: Sides, slice: Slice, buckets: Buckets, modulus: number) {
  const ours = await splitBuckets(sides.catalog, slice, buckets, modulus);
  const theirs = await splitBuckets(sides.remote, slice, buckets, modulus);
  return [...new Set([...ours.keys(), ...theirs.keys()])]
    .filter((remainder) => ours.get(remainder)?.checksum !== theirs.get(remainder)?.checksum)
    .map((remainder) => ({
      remainder,
      rows: Math.max(ours.get(remainder)?.rows ?? 0, theirs.get(remainder)?.rows ?? 0),
    }))
    .sort((a, b) => a.rows - b.rows || a.remainder - b.remainder);
}

/** What is left of `rows` once `others` are taken away, in an order that depends on the rows alone. */
export function surplus(rows: readonly CountedRow[], others: readonly CountedRow[]): CountedRow[] {
  const left = new Map<string, CountedRow>();
  function add({ cells, count }: CountedRow, sign: number): void {
    const id = JSON.stringify(cells);
    left.set(id, { cells, count: (left.get(id)?.count ?? 0) + sign * count });
  }
  for (const row of rows) add(row, 1);
  for (const row of others) add(row, -1);
  return [...left]
    .filter(([, row]) => row.count > 0)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, row]) => row);
}

/** Up to `limit` rows of each side. Each of the catalog's is followed by the remote row that is most like it. */
export function pairUp({ catalog, remote }: DifferingRows, limit: number) {
  const unpaired = new Set(remote);
  const pairs = catalog.slice(0, limit).map((ours): { catalog?: CountedRow; remote?: CountedRow } => {
    const likeness = ({ cells }: CountedRow) => cells.filter((cell, column) => cell === ours.cells[column]).length;
    const [closest] = [...unpaired].sort((a, b) => likeness(b) - likeness(a));
    if (closest) unpaired.delete(closest);
    return { catalog: ours, remote: closest };
  });
  return [...pairs, ...[...unpaired].map((theirs) => ({ catalog: undefined, remote: theirs }))].slice(0, limit);
}
