import type { ColumnMetaData, SchemaElement } from "hyparquet";
import type { FileType } from "./schema.ts";

/** Bounds on a column's values. `time` counts nanoseconds from 1970; `empty` means that there are only NULLs. */
export type ColumnRange =
  | { readonly order: "empty" }
  | {
      readonly order: "number" | "time";
      readonly min: string;
      readonly max: string;
      /** Set on one file's range, where its footer counts no NULL in any row group. */
      readonly full?: boolean;
    };

/** Text has no range here: its bounds are real values, which must reach neither the cache nor the catalog. */
function orderOf({ kind }: FileType): "number" | "time" | undefined {
  if (/int$|^(float|double|decimal)$/.test(kind)) return "number";
  return /^(date|timestamp)/.test(kind) ? "time" : undefined;
}

/** A column's range over a file's row groups, unless one of them lacks exact statistics. */
export function rangeOf(
  leaf: SchemaElement,
  type: FileType,
  chunks: readonly (ColumnMetaData | undefined)[],
): ColumnRange | undefined {
  const order = orderOf(type);
  // INT96 has no defined order.
  if (!order || leaf.type === "INT96") return undefined;
  const range = joinRanges(
    chunks.map((chunk) => {
      if (chunk && chunk.statistics?.null_count === chunk.num_values) return { order: "empty" };
      const [min, max] = [chunk?.statistics?.min_value, chunk?.statistics?.max_value].map((bound) =>
        boundText(bound, type),
      );
      return min === undefined || max === undefined ? undefined : { order, min, max };
    }),
  );
  const full = chunks.every((chunk) => chunk?.statistics?.null_count === 0n);
  return range && range.order !== "empty" && full ? { ...range, full } : range;
}

function boundText(bound: unknown, type: FileType): string | undefined {
  if (typeof bound === "object" || bound === undefined || Number.isNaN(bound)) return undefined;
  if (type.kind === "decimal" && typeof bound !== "bigint") {
    // The parser hands decimals over as doubles, which hold 15 digits.
    const exact = typeof bound === "number" && Math.abs(bound) * 10 ** type.scale < 1e15;
    return exact ? bound.toFixed(type.scale) : undefined;
  }
  return String(bound);
}

/** The range that covers all of these; unknown where any is. */
export function joinRanges(ranges: readonly (ColumnRange | undefined)[]): ColumnRange | undefined {
  let joined: ColumnRange = { order: "empty" };
  for (const range of ranges) {
    if (!range) return undefined;
    if (range.order === "empty") continue;
    if (joined.order === "empty") joined = range;
    else if (joined.order !== range.order) return undefined;
    else {
      const min: string = before(range.min, joined.min) ? range.min : joined.min;
      const max: string = before(joined.max, range.max) ? range.max : joined.max;
      joined = { order: range.order, min, max };
    }
  }
  return joined;
}

function before(a: string, b: string): boolean {
  const value = (text: string) => (/^-?\d+$/.test(text) ? BigInt(text) : Number(text));
  return value(a) < value(b);
}
