// What a partition value says about the column that it was computed from.
import { type ColumnType, isInteger } from "../../../model/columns.ts";
import { isTemporal } from "../../../projection/key-value.ts";
import { instantBound } from "../table-files/value-text.ts";
import { MICROS_PER_DAY, valueText } from "./values.ts";

/** The finest first. */
export const TIME_UNITS = ["hour", "day", "month", "year"] as const;
type TimeUnit = (typeof TIME_UNITS)[number];

export function isTimeUnit(transform: string): transform is TimeUnit {
  return (TIME_UNITS as readonly string[]).includes(transform);
}

/** The period that starts so many units after 1970, in microseconds. `end` is the next period's start. */
export function periodOf(unit: TimeUnit, count: number): { start: bigint; end: bigint } {
  const startOf = (units: number): bigint => {
    if (unit === "hour") return (BigInt(units) * MICROS_PER_DAY) / 24n;
    if (unit === "day") return BigInt(units) * MICROS_PER_DAY;
    return BigInt(Date.UTC(1970, unit === "year" ? units * 12 : units)) * 1000n;
  };
  return { start: startOf(count), end: startOf(count + 1) };
}

/** The lowest and highest value of the source column that give this partition value; nothing where we cannot tell. */
export function sourceRange(transform: string, raw: string, type: ColumnType): [string, string] | undefined {
  const isInstant = isTemporal(type);
  if (isTimeUnit(transform) && isInstant) {
    const count = Number(raw);
    // Before Iceberg 0.11, Java's writers put times before 1970 into the period after their own.
    const low = instantBound(periodOf(transform, count > 0 ? count : count - 1).start, type);
    const high = instantBound(periodOf(transform, count).end - 1n, type);
    return low && high ? [low, high] : undefined;
  }
  if (transform === "identity") {
    const value = valueText(raw, type) as string;
    return !isInstant || /^\d{4}-/.test(value) ? [value, value] : undefined;
  }
  const width = Number(/^truncate\[(\d+)\]$/.exec(transform)?.[1]);
  if (!width) return undefined;
  if (type.kind === "string") return [...raw].length < width ? [raw, raw] : textRange(raw);
  if (!isInteger(type)) return undefined;
  // Truncating one of the lowest numbers wraps around to one of the highest, whose range then passes the type's end.
  const [low, high] = [BigInt(raw), BigInt(raw) + BigInt(width - 1)];
  const passesEnd = [32, 64].some((bits) => BigInt.asIntN(bits, low) === low && BigInt.asIntN(bits, high) !== high);
  return passesEnd ? undefined : [raw, String(high)];
}

/** The last character before the surrogates. From there on, adding one gives no character, or one out of order. */
const LAST_PLAIN_CHARACTER = 0xd7ff;

/** Every text that starts with `start` sorts before the same with its last character raised by one. */
function textRange(start: string): [string, string] | undefined {
  const last = start.charCodeAt(start.length - 1);
  return last < LAST_PLAIN_CHARACTER ? [start, start.slice(0, -1) + String.fromCharCode(last + 1)] : undefined;
}
