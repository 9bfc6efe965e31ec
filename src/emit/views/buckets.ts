// Iceberg's `bucket` transform sorts rows into files by a column's hash. DuckDB only ever compares a filter's constant with
// something, and never hashes it, so no view can skip files by it. A macro can, since it is given the value.
import { join, name, type Sql, sql } from "../../duckdb/sql.ts";
import type { Column, ColumnType } from "../../model/columns.ts";
import type { TableDefinition } from "../../model/definition.ts";
import type { Partition } from "../../model/snapshot.ts";
import type { PartitionColumn } from "./key-values.ts";

/** A number for each partition, from the hidden keys that hash one column. A changed spec may give it several. */
export interface BucketColumn extends PartitionColumn {
  readonly source: Column;
  /** The numbers of the partitions that may hold any of a list of the source's values. */
  numbersOf(values: Sql): Sql;
}

/** The number of a partition that has no bucket, and so may hold any value. */
export const ANY_BUCKET = -1;

const bytesOfLong = (value: Sql) => sql`list_transform(range(8), lambda "$byte": (${value} >> (8 * "$byte")) & 255)`;
const bytesOfHex = (hex: Sql) =>
  sql`list_transform(regexp_extract_all(${hex}, '..'), lambda "$byte": concat('0x', "$byte")::BIGINT)`;
const bytesOfTime = (value: Sql) => bytesOfLong(sql`epoch_us(${value})`);

/** The bytes that Iceberg hashes for a value, as a list of numbers. Writers disagree on those of some decimals. */
const BYTES: Partial<Record<ColumnType["kind"], (value: Sql) => Sql>> = {
  int: (value) => bytesOfLong(sql`${value}::BIGINT`),
  bigint: (value) => bytesOfLong(sql`${value}::BIGINT`),
  timestamp: bytesOfTime,
  timestamptz: bytesOfTime,
  date: (value) => bytesOfLong(sql`(${value} - DATE '1970-01-01')`),
  string: (value) => bytesOfHex(sql`hex(${value})`),
  uuid: (value) => bytesOfHex(sql`replace(${value}::VARCHAR, '-', '')`),
};

export function bucketColumns({ columns, keys, hiddenKeys = [] }: TableDefinition): BucketColumn[] {
  return columns.flatMap((source, index): BucketColumn[] => {
    const bytesOf = BYTES[source.type.kind];
    // Each key's buckets are numbered on from those of the one before.
    const fields: { at: number; count: number; first: number }[] = [];
    for (const [at, { bucket }] of hiddenKeys.entries()) {
      const first = fields.reduce((sum, { count }) => sum + count, 0);
      if (bucket?.column === source.name) fields.push({ at: keys.length + at, count: bucket.count, first });
    }
    // A column that files store as another type, such as one in nanoseconds, may not show the value that was hashed.
    if (!bytesOf || source.hidden || source.origin?.type || fields.length === 0) return [];

    const numberOf = ({ values }: Partition) => {
      const field = fields.find(({ at }) => typeof values[at] === "string");
      return String(field ? field.first + Number(values[field.at]) : ANY_BUCKET);
    };
    const numbersOf = (values: Sql) => {
      const hashes = sql`list_transform(${values}, lambda "$value": ${murmur3(bytesOf(sql`"$value"`))} & ${2 ** 31 - 1})`;
      const numbers = fields.map(({ count, first }) => sql`${first} + "$hash" % ${count}`);
      return sql`list_append(flatten(list_transform(${hashes}, lambda "$hash": [${join(numbers)}])), ${ANY_BUCKET})::BIGINT[]`;
    };
    const own = { name: `$bucket${index}`, alias: name(`key_bucket${index}`), type: { kind: "bigint" } } as const;
    return [{ ...own, isTime: false, source, valueOf: numberOf, numbersOf }];
  });
}

/** The 32-bit MurmurHash3 for x86, with the seed 0. The numbers are the algorithm's own. */
function murmur3(bytes: Sql): Sql {
  const times = (value: Sql, factor: Sql | number) => sql`((${value}::HUGEINT * ${factor}) % ${2 ** 32})`;
  // Two copies side by side hold every rotation.
  const rotated = (value: Sql, bits: number) => sql`((${value} * ${2 ** 32 + 1}) // ${2 ** (32 - bits)} % ${2 ** 32})`;
  const mixedWord = (at: Sql) => {
    const parts = [0, 1, 2, 3].map((byte) => sql`coalesce("$bytes"[4 * ${at} + ${byte + 1}], 0) * ${256 ** byte}`);
    return times(rotated(times(sql`(${join(parts, " + ")})`, 0xcc9e2d51), 15), 0x1b873593);
  };
  const fold = (start: Sql, items: Sql, step: Sql) =>
    sql`list_reduce(list_prepend(${start}::HUGEINT, ${items}::HUGEINT[]), lambda "$state", "$item": ${step})`;

  const wholeWords = sql`(len("$bytes") // 4)`;
  const body = fold(
    sql`0`,
    sql`list_transform(range(${wholeWords}), lambda "$word": ${mixedWord(sql`"$word"`)})`,
    sql`(${rotated(sql`xor("$state", "$item")`, 13)} * 5 + ${0xe6546b64}) % ${2 ** 32}`,
  );
  const shifted = sql`"$state" // CASE WHEN "$item" = ${0xc2b2ae35} THEN ${2 ** 13} ELSE ${2 ** 16} END`;
  const finished = fold(
    sql`xor(xor(${body}, ${mixedWord(wholeWords)}), len("$bytes"))`,
    sql`[${0x85ebca6b}, ${0xc2b2ae35}, 1]`,
    times(sql`xor("$state", ${shifted})`, sql`"$item"`),
  );
  return sql`list_transform([${bytes}], lambda "$bytes": ${finished})[1]`;
}
