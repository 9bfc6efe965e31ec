// The queries by which the two engines are compared. All that they return is text.
import { join, name, type Sql, sql } from "../../duckdb/sql.ts";
import { asText, type Dialect } from "./dialects.ts";
import { joinTexts, spell } from "./spelling.ts";
import type { ValueType } from "./value-types.ts";

export interface SideColumn {
  readonly name: string;
  readonly type: ValueType;
  /** Spells it in place of the side's own dialect, and loses digits in doing so. */
  readonly rounding?: Dialect;
}

/** Some rows of a table: a filter for either engine, and how many bytes it makes Athena scan at most. */
export interface Slice {
  where(dialect: Dialect): Sql;
  readonly bytes: number;
}

/** One engine's view of a table. Both sides have the same columns in the same order, and refer to them by index. */
export interface Side {
  readonly dialect: Dialect;
  readonly from: Sql;
  readonly columns: readonly SideColumn[];
  readonly roughDoubles: boolean;
  run(query: Sql, bytes: number): Promise<string[][]>;
}

export interface Sides {
  readonly catalog: Side;
  readonly remote: Side;
}

/** Rows are summed up by the spelling of this column, or by its first `length` characters. */
export interface Grouping {
  readonly column: number;
  readonly length?: number;
}

export interface Summary {
  /** The spellings of the partition's keys. */
  readonly keys: readonly string[];
  readonly rows: number;
  /** The sum of the rows' hashes. It alone shows values that have changed rows. */
  readonly checksum: string;
  /** For each column, the sum of its values' hashes. */
  readonly checksums: readonly string[];
  /** The columns in which `rounding` changed a value. */
  readonly rounded: readonly number[];
}

/** The rows whose hash over `columns` leaves one of the `remainders`. */
export interface Buckets {
  readonly columns: readonly number[];
  readonly modulus: number;
  readonly remainders: readonly number[];
}

export interface CountedRow {
  /** A spelling for each column. */
  readonly cells: readonly string[];
  readonly count: number;
}

const valueAt = (column: number) => name(`value${column}`);
const spellingAt = (column: number) => name(`spelling${column}`);
const hashAt = (column: number) => name(`hash${column}`);
/** The spelling before `rounding`. */
const exactAt = (column: number) => name(`exact${column}`);
const isRounded = (column: number) => sql`${exactAt(column)} <> ${spellingAt(column)}`;
const COUNT = asText(sql`count(*)`);

export const allColumns = ({ columns }: Side) => [...columns.keys()];
const roundingColumns = (side: Side) => allColumns(side).filter((column) => side.columns[column]?.rounding);

/** A subquery with each column's spelling and hash. */
function hashedRows(side: Side, slice: Slice): Sql {
  const { dialect, columns, roughDoubles } = side;
  const values = columns.map((column, index) => sql`${name(column.name)} AS ${valueAt(index)}`);
  const spellings = columns.flatMap(({ type, rounding }, index) => {
    const by = (speller: Dialect) => spell(valueAt(index), type, { dialect: speller, roughDoubles });
    const spelling = sql`${by(rounding ?? dialect)} AS ${spellingAt(index)}`;
    return rounding ? [spelling, sql`${by(dialect)} AS ${exactAt(index)}`] : [spelling];
  });
  const hashes = columns.map((_, index) => sql`${dialect.hash(spellingAt(index))} AS ${hashAt(index)}`);
  const source = sql`SELECT ${join(values)} FROM ${side.from} WHERE ${slice.where(dialect)}`;
  return sql`(SELECT *, ${join(hashes)} FROM (SELECT ${join(spellings)} FROM (${source})))`;
}

function hashOver(columns: readonly number[], { dialect }: Side): Sql {
  const hashes = columns.map((column) => asText(hashAt(column)));
  return dialect.hash(joinTexts(hashes, dialect));
}

const rowChecksum = (side: Side) => asText(side.dialect.sum(hashOver(allColumns(side), side)));

function inBuckets({ columns, modulus, remainders }: Buckets, side: Side): Sql {
  if (modulus === 1) return sql`true`;
  return sql`${hashOver(columns, side)} % ${modulus} IN (${join(remainders.map((remainder) => sql`${remainder}`))})`;
}

/** A summary for each partition that has rows. Sums do not depend on order, and a row that is there twice counts twice. */
export async function summarise(side: Side, slice: Slice, by: readonly Grouping[]): Promise<Summary[]> {
  const keys = by.map(({ column, length }) =>
    length ? sql`substr(${spellingAt(column)}, 1, ${length})` : spellingAt(column),
  );
  const columns = allColumns(side);
  const rounding = roundingColumns(side);
  const selected = [
    ...keys,
    COUNT,
    rowChecksum(side),
    ...columns.map((column) => asText(side.dialect.sum(hashAt(column)))),
    ...rounding.map((column) => asText(sql`bool_or(${isRounded(column)})`)),
  ];
  const grouping = keys.length > 0 ? sql` GROUP BY ${join(keys)}` : sql``;
  const found = await side.run(sql`SELECT ${join(selected)} FROM ${hashedRows(side, slice)}${grouping}`, slice.bytes);
  const summaries = found.map((cells) => {
    const [rows, checksum = "", ...rest] = cells.slice(keys.length);
    return {
      keys: cells.slice(0, keys.length),
      rows: Number(rows),
      checksum,
      checksums: rest.slice(0, columns.length),
      rounded: rounding.filter((_, index) => rest[columns.length + index] === "true"),
    };
  });
  return summaries.filter(({ rows }) => rows !== 0);
}

/** Splits the rows of some buckets by a larger modulus, and sums up each remainder. */
export async function splitBuckets(side: Side, slice: Slice, buckets: Buckets, modulus: number) {
  const selected = [asText(sql`${hashOver(buckets.columns, side)} % ${modulus}`), COUNT, rowChecksum(side)];
  const query = sql`SELECT ${join(selected)} FROM ${hashedRows(side, slice)} WHERE ${inBuckets(buckets, side)} GROUP BY 1`;
  const found = await side.run(query, slice.bytes);
  return new Map(found.map(([remainder, rows, checksum]) => [Number(remainder), { rows: Number(rows), checksum }]));
}

/** The distinct rows of some buckets. */
export async function fetchRows(side: Side, slice: Slice, buckets: Buckets, limit: number): Promise<CountedRow[]> {
  const spellings = join(allColumns(side).map(spellingAt));
  const source = sql`${hashedRows(side, slice)} WHERE ${inBuckets(buckets, side)}`;
  const query = sql`SELECT ${COUNT}, ${spellings} FROM ${source} GROUP BY ${spellings} LIMIT ${limit}`;
  return (await side.run(query, slice.bytes)).map(([count, ...cells]) => ({ cells, count: Number(count) }));
}

/** About how many different values these columns have together. */
export async function countDistinct(side: Side, slice: Slice, columns: readonly number[]): Promise<number> {
  const count = asText(sql`approx_count_distinct(${hashOver(columns, side)})`);
  const [row] = await side.run(sql`SELECT ${count} FROM ${hashedRows(side, slice)}`, slice.bytes);
  return Number(row?.[0]);
}

/** A few rows that `rounding` changes, before it and after. */
export async function fetchRounded(side: Side, slice: Slice, limit: number) {
  const rounding = roundingColumns(side);
  const columns = allColumns(side);
  const exact = columns.map((column) => (rounding.includes(column) ? exactAt(column) : spellingAt(column)));
  const source = sql`${hashedRows(side, slice)} WHERE ${join(rounding.map(isRounded), " OR ")}`;
  const query = sql`SELECT ${join([...exact, ...columns.map(spellingAt)])} FROM ${source} LIMIT ${limit}`;
  const found = await side.run(query, slice.bytes);
  return found.map((cells) => ({ exact: cells.slice(0, columns.length), rounded: cells.slice(columns.length) }));
}
