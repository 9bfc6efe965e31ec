// Iceberg partitions by the hour, day, month or year of a column, and no query can name that key. A range on the column
// picks such a partition, and the start of the column's spelling tells which one a row is in.
import type { Column } from "../model/columns.ts";
import type { HiddenKey } from "../model/definition.ts";
import { addTime } from "../projection/calendar.ts";
import { keyValue, timeOfText } from "../projection/key-value.ts";

export interface Period {
  readonly column: Column;
  readonly unit: NonNullable<HiddenKey["period"]>["unit"];
}

/** `length` counts the characters of a time's spelling that name the period. */
const UNITS = {
  hour: { length: "2026-03-14 09".length, step: "HOURS" },
  day: { length: "2026-03-14".length, step: "DAYS" },
  month: { length: "2026-03".length, step: "MONTHS" },
  year: { length: "2026".length, step: "YEARS" },
} as const;

export const periodLength = ({ unit }: Period) => UNITS[unit].length;

/** `2026-03` starts at `2026-03-01 00:00:00`. */
export function periodStart(spelling: string): string {
  return spelling + "0001-01-01 00:00:00".slice(spelling.length);
}

/** The column's values at the start of this period and of the next. Nothing for one outside the years 1 to 9998. */
export function periodBounds({ column, unit }: Period, start: string): [from: string, to: string] | undefined {
  const time = timeOfText(start);
  if (time === undefined || start.startsWith("9999")) return undefined;
  const valueAt = (instant: number) => keyValue(new Date(instant).toISOString(), column.type) as string;
  return [valueAt(time), valueAt(addTime(time, 1, UNITS[unit].step))];
}
