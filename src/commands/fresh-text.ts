import type { FreshSummary } from "../model/fresh.ts";
import { formatCount } from "./print.ts";

export const minuteOf = (time: number) => new Date(time).toISOString().slice(0, 16).replace("T", " ");

export function freshText({ from, to, partitions }: FreshSummary): string {
  return `queries list ${formatCount(partitions, "partition")} for themselves, from ${minuteOf(from)} to ${minuteOf(to)} UTC`;
}
