import type { Column } from "../model/columns.ts";
import { isText } from "../model/columns.ts";
import type { TableDefinition } from "../model/definition.ts";
import type { KeyValue } from "../model/snapshot.ts";
import { partsOfTime, type TimeUnit, timeOfParts } from "./calendar.ts";
import { datePattern } from "./date-pattern.ts";
import { unescapePathName } from "./hive-path.ts";
import { isTemporal, timeOfText } from "./key-value.ts";
import { keyProperty, templateOf } from "./projection.ts";

/** How a table's keys spell a time. */
export interface PartitionClock {
  /** The keys that it reads, coarsest first. */
  readonly keys: readonly number[];
  /** When the partition starts; null where its values are no time, such as February 30. */
  timeOf(values: readonly KeyValue[]): number | null;
  /** When the first of those keys alone starts. */
  startOf(value: KeyValue): number | undefined;
}

/** A key that holds a time by itself, to as many parts as `depth`: 1 for a year, 3 for a day. */
interface Anchor {
  readonly depth: number;
  read(text: string): number | undefined;
}

const PART_NAMES = [
  /^(.*_|)(year|yyyy|yr|y)$/i,
  /^(.*_|)(month|mon|mm|m)$/i,
  /^(.*_|)(day|dd|d|date)$/i,
  /^(.*_|)(hour|hh|hr|h)$/i,
  /^(.*_|)(minute|min)$/i,
];
const DATE_NAME = /^(.*_|)(dt|ds|date|day|ymd)$/i;
const DEPTHS: Record<TimeUnit, number> = {
  YEARS: 1,
  MONTHS: 2,
  WEEKS: 3,
  DAYS: 3,
  HOURS: 4,
  MINUTES: 5,
  SECONDS: 6,
  MILLIS: 6,
};
/** How many of a key's values are tried, to tell whether it spells a time: of a projection, and of registered ones. */
const PROJECTED_SAMPLES = 12;
const REGISTERED_SAMPLES = 1000;

const byPattern = (format: string): Anchor => {
  const { unit, parse } = datePattern(format);
  return { depth: DEPTHS[unit], read: parse };
};
const ISO_DATE: Anchor = { depth: 3, read: (text) => (/^\d{4}-\d\d-\d\d$/.test(text) ? timeOfText(text) : undefined) };
const ISO_TIME: Anchor = { depth: 6, read: (text) => (/^\d{4}-\d\d-\d\d/.test(text) ? timeOfText(text) : undefined) };
const [YEAR, ISO_MONTH, BASIC_DATE] = ["yyyy", "yyyy-MM", "yyyyMMdd"].map(byPattern) as [Anchor, Anchor, Anchor];

/** A stray `dt=latest` must not take the column away. With no values to go by, anything fits. */
function mostly(samples: readonly string[], fits: (text: string) => boolean): boolean {
  const step = Math.ceil(samples.length / REGISTERED_SAMPLES);
  const tried = samples.filter((_, index) => index % step === 0);
  return tried.filter(fits).length * 2 >= tried.length;
}

function anchorOf(definition: TableDefinition, key: Column, samples: readonly string[]): Anchor | undefined {
  const dated = keyProperty(definition, key, "type")?.trim().toLowerCase() === "date";
  const pattern = dated ? datePattern(keyProperty(definition, key, "format") ?? "") : undefined;
  if (isTemporal(key.type)) {
    const depth = Math.min(key.type.kind === "date" ? 3 : 6, pattern ? DEPTHS[pattern.unit] : 6);
    return { depth, read: timeOfText };
  }
  if (pattern) {
    // An integer key has lost the zeros at its start.
    const read = (text: string) => pattern.read(text.padStart(pattern.widths[0], "0"));
    return pattern.hasYear ? { depth: DEPTHS[pattern.unit], read } : undefined;
  }
  const dateName = DATE_NAME.test(key.name);
  const guesses = [
    PART_NAMES[0]?.test(key.name) && YEAR,
    isText(key.type) && (samples.length > 0 || (dateName && !/day$/i.test(key.name))) && ISO_DATE,
    ...(samples.length > 0 ? [ISO_TIME, ISO_MONTH, dateName && BASIC_DATE] : []),
  ];
  return guesses.find((guess) => guess && mostly(samples, (text) => guess.read(text) !== undefined)) || undefined;
}

/** The values to judge each key by: a projection's first few, or those that the source knows. */
function samplesOf(definition: TableDefinition, now: number, known: readonly (readonly KeyValue[])[]): string[][] {
  if (definition.layout.kind !== "projected") {
    return definition.keys.map((_, key) =>
      [...new Set(known.map((values) => values[key] ?? ""))].filter(Boolean).sort(),
    );
  }
  return templateOf(definition, now).domains.map((domain) => {
    const texts: string[] = [];
    for (const text of domain.texts()) if (texts.push(text) === PROJECTED_SAMPLES) break;
    return texts.map(unescapePathName);
  });
}

/**
 * Finds the keys that spell a time: a date projection, a date or timestamp key, ISO date text or a year, and then
 * any month, day, hour and minute keys that go on from it. The finest reading wins, and of equals the first.
 * `known` holds the values of all registered partitions, so the answer never depends on what is listed.
 */
export function partitionClock(
  definition: TableDefinition,
  now: number,
  known: readonly (readonly KeyValue[])[],
): PartitionClock | undefined {
  const samples = samplesOf(definition, now, known);
  const isPart = (text: string) => /^\d\d?$/.test(text);
  let best: { anchor: Anchor; keys: number[]; depth: number } | undefined;
  definition.keys.forEach((key, index) => {
    const anchor = anchorOf(definition, key, samples[index] ?? []);
    if (!anchor) return;
    const keys = [index];
    for (const pattern of PART_NAMES.slice(anchor.depth)) {
      // `event_hour` goes with `event_date`, and a plain `hour` with any date.
      const part = definition.keys.findIndex(({ name }, other) => {
        const stem = pattern.exec(name)?.[1];
        return stem !== undefined && key.name.startsWith(stem) && mostly(samples[other] ?? [], isPart);
      });
      if (part < 0 || keys.includes(part)) break;
      keys.push(part);
    }
    const depth = anchor.depth + keys.length - 1;
    if (depth > (best?.depth ?? 0)) best = { anchor, keys, depth };
  });
  if (!best) return undefined;

  const { anchor, keys } = best;
  const [first, ...rest] = keys as [number, ...number[]];
  const startOf = (value: KeyValue) => (value === null ? undefined : anchor.read(value));
  return {
    keys,
    startOf,
    timeOf(values) {
      const start = startOf(values[first] ?? null);
      if (start === undefined || rest.length === 0) return start ?? null;
      const parts = rest.map((key) => (isPart(values[key] ?? "") ? Number(values[key]) : Number.NaN));
      return timeOfParts([...partsOfTime(start).slice(0, anchor.depth), ...parts]) ?? null;
    },
  };
}
