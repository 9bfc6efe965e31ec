// Iceberg's partition values, bounds and defaults, as the text that the snapshot holds.
import { type ColumnType, isInteger } from "../../../model/columns.ts";
import type { KeyValue } from "../../../model/snapshot.ts";
import { keyValue } from "../../../projection/key-value.ts";
import { instantBound, instantText, uuidText } from "../table-files/value-text.ts";

/** A value from a manifest as plain JSON: a number's digits, `true`, text, or bytes in hex. */
export type RawValue = string | null;

export const MICROS_PER_DAY = 86_400_000_000n;

export function rawValue(value: unknown): RawValue {
  if (value === null || value === undefined) return null;
  return Buffer.isBuffer(value) ? value.toString("hex") : String(value);
}

/** A value of a column of this type. Bytes stay in hex. */
export function valueText(raw: RawValue, type: ColumnType): KeyValue {
  if (raw === null) return null;
  switch (type.kind) {
    case "date":
      return instantText(BigInt(raw) * MICROS_PER_DAY, type);
    case "timestamp":
    case "timestamptz":
      return instantText(BigInt(raw), type);
    case "time":
      return instantText(BigInt(raw), type).slice("1970-01-01 ".length);
    case "decimal":
      return keyValue(`${signedInteger(raw)}e-${type.scale}`, type);
    case "uuid":
      return uuidText(raw);
    default:
      return raw;
  }
}

/** Big-endian bytes in hex, as a number in two's complement. */
export function signedInteger(hex: string): bigint {
  return BigInt.asIntN(hex.length * 4, BigInt(`0x0${hex}`));
}

/** A lower or upper bound in a manifest. Its length tells whether it was written before the column was widened. */
export function boundText(bytes: Buffer, type: ColumnType): string | undefined {
  if (type.kind === "decimal") return valueText(bytes.toString("hex"), type) ?? undefined;
  if (bytes.length !== 4 && bytes.length !== 8) return undefined;
  const value = bytes.length === 4 ? BigInt(bytes.readInt32LE()) : bytes.readBigInt64LE();
  if (isInteger(type)) return String(value);
  return instantBound(bytes.length === 4 ? value * MICROS_PER_DAY : value, type);
}

/** A field's `initial-default`, which is JSON, as text that DuckDB casts to the type. */
export function defaultText(value: string | number | boolean, { kind }: ColumnType): string {
  return kind === "binary" ? String(value).replace(/../g, "\\x$&") : String(value);
}
