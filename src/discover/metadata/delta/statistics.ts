// The `stats` of an `add` action. We take bounds of times and whole numbers. Those of text are values of rows, which
// the catalog must not hold, and writers round those of decimals.
import { type ColumnType, isInteger } from "../../../model/columns.ts";
import { isObject } from "../../../model/json.ts";
import type { ColumnBounds } from "../../../model/snapshot.ts";
import { isTemporal } from "../../../projection/key-value.ts";
import type { TableFile } from "../table-files/file-formats.ts";
import { MOST_BOUNDED_COLUMNS } from "../table-files/limits.ts";
import type { SchemaField } from "../table-files/schema-fields.ts";
import { instantBound } from "../table-files/value-text.ts";

export type FileStatistics = Pick<TableFile, "rows" | "bounds">;

/** Spark before 3.0 counted earlier times in another calendar. */
const TIME = /^((?:19|[2-9]\d)\d\d-\d\d-\d\d)(?:[T ](\d\d:\d\d:\d\d)(?:\.(\d{1,6})\d*)?(Z|[+-]\d\d:\d\d)?)?$/;

/** Gives what a file's statistics say. Statistics are optional, so any that we cannot read say nothing. */
export function statisticsReader(fields: readonly SchemaField[]): (stats: string) => FileStatistics {
  const bounded = [...fields.filter(({ type }) => isTemporal(type)), ...fields.filter(({ type }) => isInteger(type))];
  bounded.splice(MOST_BOUNDED_COLUMNS);
  return (stats) => {
    const { numRecords, minValues, maxValues, nullCount } = parsed(stats);
    const bounds = bounded.flatMap(({ name, physicalName, type }): [string, ColumnBounds][] => {
      const of = (values: unknown) => (isObject(values) ? values[physicalName] : undefined);
      const [low, high] = [boundOf(of(minValues), type, "low"), boundOf(of(maxValues), type, "high")];
      return low && high ? [[name, { range: [low, high], mayHoldNull: of(nullCount) !== 0 }]] : [];
    });
    return { rows: typeof numRecords === "number" ? numRecords : undefined, bounds: Object.fromEntries(bounds) };
  };
}

function parsed(stats: string): Record<string, unknown> {
  try {
    return JSON.parse(stats) ?? {};
  } catch {
    return {};
  }
}

function boundOf(value: unknown, type: ColumnType, end: "low" | "high"): string | undefined {
  if (isInteger(type)) return Number.isSafeInteger(value) ? String(value) : undefined;
  const [, day, time, fraction = "", zone] = TIME.exec(String(value)) ?? [];
  if (!day || (type.kind === "timestamptz" ? !zone : zone !== undefined && zone !== "Z")) return undefined;
  const second = Date.parse(`${day}T${time ?? "00:00:00"}${zone ?? "Z"}`);
  if (Number.isNaN(second)) return undefined;
  // Writers cut a time short, mostly to milliseconds, so the true highest may have any digits after those given.
  const micros = fraction.slice(0, 3).padEnd(6, end === "high" && time ? "9" : "0");
  return instantBound(BigInt(second) * 1000n + BigInt(micros), type);
}
