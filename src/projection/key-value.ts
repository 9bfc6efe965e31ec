import type { ColumnType } from "../model/columns.ts";
import { isText } from "../model/columns.ts";
import { CatalogError } from "../model/errors.ts";
import { comparePaths } from "../model/path-order.ts";
import type { KeyValue } from "../model/snapshot.ts";
import { timeOfParts } from "./calendar.ts";
import { DEFAULT_PARTITION } from "./hive-path.ts";

const INTEGER_BITS: Partial<Record<ColumnType["kind"], number>> = { tinyint: 8, smallint: 16, int: 32, bigint: 64 };
const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:e([+-]?\d{1,3}))?(?:BD)?$/i;
const FLOAT = /^[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|Infinity)$|^NaN$/;
const DATE_TIME =
  /^(\d{1,4})-(\d\d?)-(\d\d?)(?:[ T](\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.(\d{1,9}))?)?)?(?:Z| UTC|\+00(?::00)?)?)?$/;

function integerText(raw: string, bits: number): string | undefined {
  if (!/^[+-]?\d+$/.test(raw)) return undefined;
  // Two digits fit every type, and a bigint is slow to make.
  if (raw.length <= 2) return String(Number(raw));
  const value = BigInt(raw);
  return BigInt.asIntN(bits, value) === value ? String(value) : undefined;
}

/** Nothing is rounded: digits that the type has no room for make the value invalid. */
function decimalText(raw: string, precision: number, scale: number): string | undefined {
  const [, sign, whole, fraction = "", exponent = "0"] = DECIMAL.exec(raw) ?? [];
  if (whole === undefined) return undefined;
  const shift = scale + Number(exponent) - fraction.length;
  const [written, factor] = [BigInt(whole + fraction), 10n ** BigInt(Math.abs(shift))];
  if (shift < 0 && written % factor !== 0n) return undefined;
  const units = shift < 0 ? written / factor : written * factor;
  if (units >= 10n ** BigInt(precision)) return undefined;
  const digits = String(units).padStart(scale + 1, "0");
  const text = scale > 0 ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits;
  return sign === "-" && units > 0n ? `-${text}` : text;
}

/** The time of a date, or of a date and time in UTC, to the millisecond. */
export function timeOfText(text: string): number | undefined {
  const match = DATE_TIME.exec(text);
  if (!match) return undefined;
  const [, year, month, day, hour = 0, minute = 0, second = 0, fraction] = match;
  const time = timeOfParts([Number(year), Number(month), Number(day), Number(hour), Number(minute), Number(second)]);
  return time === undefined || !fraction ? time : time + Number(fraction.padEnd(3, "0").slice(0, 3));
}

function timestampText(raw: string): string | undefined {
  const time = timeOfText(raw);
  if (time === undefined) return undefined;
  const fraction = (/\.(\d{1,6})/.exec(raw)?.[1] ?? "").replace(/0+$/, "");
  return new Date(time).toISOString().slice(0, 19).replace("T", " ") + (fraction && `.${fraction}`);
}

function dateText(raw: string): string | undefined {
  if (/^\d{4}-\d\d-\d\d$/.test(raw)) return timeOfText(raw) === undefined ? undefined : raw;
  return timestampText(raw)?.match(/^(.{10}) 00:00:00$/)?.[1];
}

function canonicalText(raw: string, type: ColumnType): string | undefined {
  const bits = INTEGER_BITS[type.kind];
  if (bits) return integerText(raw, bits);
  switch (type.kind) {
    case "boolean":
      return /^(true|false)$/i.test(raw) ? raw.toLowerCase() : undefined;
    case "float":
    case "double":
      return FLOAT.test(raw) ? String(Number(raw)) : undefined;
    case "decimal":
      return decimalText(raw, type.precision, type.scale);
    case "date":
      return dateText(raw);
    case "timestamp":
      return timestampText(raw);
    case "timestamptz":
      return timestampText(raw)?.concat("+00");
    case "array":
    case "map":
    case "struct":
      return undefined;
    default:
      return raw;
  }
}

export function isTemporal({ kind }: ColumnType): boolean {
  return kind === "date" || kind === "timestamp" || kind === "timestamptz";
}

/** As `keyValue`, but undefined where the text does not fit the type. */
export function tryKeyValue(raw: string, type: ColumnType): KeyValue | undefined {
  if (raw === DEFAULT_PARTITION || raw === "\\N" || (raw === "" && !isText(type))) return null;
  return canonicalText(raw, type);
}

/**
 * The one spelling of a partition value, so that equal values are equal text: `07` is `7` for an integer key and
 * stays `07` for a string. Text that does not fit its type is an error, as it is in Athena.
 */
export function keyValue(raw: string, type: ColumnType): KeyValue {
  const value = tryKeyValue(raw, type);
  if (value !== undefined) return value;
  throw new CatalogError(
    "invalid-partition-value",
    `The partition value ${JSON.stringify(raw)} does not fit the type ${type.kind}. ` +
      "Correct or drop that partition, or declare its key as a string.",
  );
}

function compareNumbers(a: string, b: string): number {
  const [x, y] = [Number(a), Number(b)];
  if (x !== y) return x - y || Number(Number.isNaN(x)) - Number(Number.isNaN(y));
  // Too close for a double. Integers, and decimals of one scale, are then ordered by their digits.
  return (a.length - b.length || comparePaths(a, b)) * (x < 0 ? -1 : 1);
}

/** Orders canonical values as DuckDB orders the type, with NULL last. */
export function compareKeyValues({ kind }: ColumnType): (a: KeyValue, b: KeyValue) => number {
  const numeric = kind in INTEGER_BITS || kind === "decimal" || kind === "float" || kind === "double";
  const compare = numeric ? compareNumbers : comparePaths;
  return (a, b) => (a === b ? 0 : a === null ? 1 : b === null ? -1 : compare(a, b));
}
