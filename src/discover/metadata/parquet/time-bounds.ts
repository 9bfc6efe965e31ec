import type { Column, ColumnType } from "../../../model/columns.ts";
import { foldName } from "../../../model/names.ts";
import type { ColumnBounds, DataFile } from "../../../model/snapshot.ts";
import type { Footer } from "./footer.ts";

/** A view rounds nanoseconds to microseconds, either way, so a range is widened by just under one. */
const ROUNDING = 999n;

/** What a footer says about the table's time and date columns. */
export function timeBounds({ fields, ranges }: Footer, columns: readonly Column[]): DataFile["bounds"] {
  const known = columns.flatMap(({ name, type }): [string, ColumnBounds][] => {
    if (type.kind !== "date" && !type.kind.startsWith("timestamp")) return [];
    const folded = foldName(name);
    const field = fields.find((candidate) => foldName(candidate.name) === folded);
    const range = Object.hasOwn(ranges, folded) ? ranges[folded] : undefined;
    if (!field || range?.order === "empty") return [[name, { mayHoldNull: true }]];
    // Between a date and an instant, the value that is read depends on the session's time zone.
    if (range?.order !== "time" || (field.type.kind === "date") !== (type.kind === "date")) return [];
    const [min, max] = [BigInt(range.min), BigInt(range.max)];
    const [low, high] = [min, max % 1000n === 0n ? max : max + ROUNDING].map((end) => timeText(end, type.kind));
    return low && high ? [[name, { range: [low, high], mayHoldNull: !range.full }]] : [];
  });
  return known.length > 0 ? Object.fromEntries(known) : undefined;
}

/** In UTC. Nothing for a time outside the years 0 to 9999, such as infinity. */
export function timeText(nanoseconds: bigint, kind: ColumnType["kind"]): string | undefined {
  const second = 1_000_000_000n;
  const rest = ((nanoseconds % second) + second) % second;
  const iso = new Date(Number((nanoseconds - rest) / 1_000_000n)).toJSON() as string | null;
  if (iso?.length !== 24) return undefined;
  if (kind === "date") return iso.slice(0, 10);
  return iso.slice(0, 19).replace("T", " ") + `.${String(rest).padStart(9, "0")}`.replace(/\.?0+$/, "");
}
