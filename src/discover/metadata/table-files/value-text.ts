// Values from a table's metadata, spelt as `keyValue` spells them.
import type { ColumnType } from "../../../model/columns.ts";

export function uuidText(hex: string): string {
  return hex.replace(/^(\w{8})(\w{4})(\w{4})(\w{4})(\w{12})$/, "$1-$2-$3-$4-$5");
}

/** Microseconds since 1970 as a date or a timestamp. */
export function instantText(micros: bigint, { kind }: ColumnType): string {
  const fraction = ((micros % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const [day = "", time = ""] = new Date(Number((micros - fraction) / 1000n)).toISOString().split(/[T.]/);
  const date = day.replace(/^\+0*/, "");
  if (kind === "date") return date;
  const digits = fraction === 0n ? "" : `.${String(fraction).padStart(6, "0").replace(/0+$/, "")}`;
  return `${date} ${time}${digits}${kind === "timestamptz" ? "+00" : ""}`;
}

/** The years 1 to 9999, in which the text of times sorts as they do. */
const FIRST_MICRO = -62_135_596_800_000_000n;
const LAST_MICRO = 253_402_300_799_999_999n;

/** A time as a bound; nothing where it is too far off to be one. */
export function instantBound(micros: bigint, type: ColumnType): string | undefined {
  return micros >= FIRST_MICRO && micros <= LAST_MICRO ? instantText(micros, type) : undefined;
}
