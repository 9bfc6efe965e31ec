import type { Partition } from "../model/snapshot.ts";
import { DAY, HOUR } from "../projection/calendar.ts";

export interface Timeline {
  /** Files count under their partition's time where there is one, or else under their last change. */
  readonly by: "partition time" | "modification time";
  /** Consecutive periods, empty ones included. Each is named by its start, in UTC. */
  readonly periods: readonly { readonly start: string; readonly files: number }[];
}

const MOST_PERIODS = 24;

const fixedScale = (step: number, labelLength: number) => ({
  indexOf: (time: number) => Math.floor(time / step),
  startOf: (index: number) => new Date(index * step).toISOString().slice(0, labelLength).replace("T", " "),
});

const monthScale = (step: number, labelLength: number) => ({
  indexOf(time: number) {
    const date = new Date(time);
    return Math.floor(((date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth()) / step);
  },
  startOf: (index: number) => new Date(Date.UTC(1970, index * step)).toISOString().slice(0, labelLength),
});

/** Each from the finest to the coarsest. */
const HOUR_SCALES = [1, 6].map((hours) => fixedScale(hours * HOUR, 16));
const DAY_SCALES = [
  ...[1, 7].map((days) => fixedScale(days * DAY, 10)),
  ...[1, 3].map((step) => monthScale(step, 7)),
  ...[1, 10, 100].map((years) => monthScale(years * 12, 4)),
];

/** Files over time, in the finest periods that fit a screen. */
export function timelineOf(partitions: readonly Partition[]): Timeline {
  const timed = partitions.some(({ time }) => time !== null);
  const times = timed
    ? partitions.flatMap(({ time, files }) => (time === null ? [] : files.map(() => time)))
    : partitions.flatMap(({ files }) => files.map((file) => file.modified));
  const by = timed ? "partition time" : "modification time";
  if (times.length === 0) return { by, periods: [] };

  const first = times.reduce((a, b) => Math.min(a, b));
  const last = times.reduce((a, b) => Math.max(a, b));
  const scales = times.every((time) => time % DAY === 0) ? DAY_SCALES : [...HOUR_SCALES, ...DAY_SCALES];
  const { indexOf, startOf } =
    scales.find((scale) => scale.indexOf(last) - scale.indexOf(first) < MOST_PERIODS) ?? monthScale(12_000, 4);
  const offset = indexOf(first);
  const counts = new Array<number>(indexOf(last) - offset + 1).fill(0);
  for (const time of times) (counts[indexOf(time) - offset] as number)++;
  return { by, periods: counts.map((files, index) => ({ start: startOf(offset + index), files })) };
}
