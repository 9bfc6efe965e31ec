// The folders that a projection names around the present, whether or not they hold files yet.
import type { TableDefinition } from "../model/definition.ts";
import type { KeyValue } from "../model/snapshot.ts";
import { addTime, DAY, HOUR } from "./calendar.ts";
import { nowOffset } from "./date-grid.ts";
import type { Domain } from "./domain.ts";
import { escapePathName } from "./hive-path.ts";
import type { PartitionClock } from "./partition-time.ts";
import { keyProperty, templateOf } from "./projection.ts";
import { isInjected, type Template } from "./template.ts";

export interface ProjectedFolder {
  readonly prefix: string;
  readonly values: readonly KeyValue[];
  readonly time: number;
  /** The start of `prefix`, up to the first key that spells the time. */
  readonly stem: string;
  /** When a range that ends at NOW takes this folder in. */
  readonly admitted?: number;
}

export interface Period {
  readonly since: number;
  readonly now: number;
  readonly until: number;
}

/** One text for each key that is chosen so far. */
type Texts = readonly (string | undefined)[];

/** How far before `since` to look for the partition that it falls in. Each is tried only if the last found none. */
const LOOK_BACK = [HOUR, DAY, 32 * DAY, 367 * DAY];
/** The most values of one key that are gone through. */
const MOST_TEXTS = 200_000;

/**
 * At least the folders from the one that `since` falls in, up to `until`; undefined if there are over `limit`. An
 * injected key has the values that it has in `known`.
 */
export function recentFolders(
  definition: TableDefinition,
  clock: PartitionClock,
  period: Period,
  { known, limit }: { readonly known: readonly (readonly KeyValue[])[]; readonly limit: number },
): ProjectedFolder[] | undefined {
  const textsOf = (domain: Domain, key: number) =>
    isInjected(domain)
      ? [...new Set(known.flatMap((values) => spellings(domain, values[key] ?? null)))]
      : [...domain.texts()];

  function foldersOf(template: Template): ProjectedFolder[] | undefined {
    let choices = timeChoices(template, clock, period, textsOf);
    for (const [key, domain] of template.domains.entries()) {
      if (!choices || clock.keys.includes(key)) continue;
      if (domain.size > limit && !isInjected(domain)) return undefined;
      const texts = textsOf(domain, key);
      if (choices.length * texts.length > limit) return undefined;
      choices = choices.flatMap((chosen) => texts.map((text) => chosen.with(key, text)));
    }
    return choices && choices.length <= limit
      ? choices.map((texts) => projectedFolder(template, clock, texts))
      : undefined;
  }

  const present = foldersOf(templateOf(definition, period.now));
  const later = foldersOf(templateOf(definition, period.until));
  if (!present || !later) return undefined;
  const last = present.reduce((latest, { time }) => Math.max(latest, time), -Infinity);
  const coming = later.filter(({ time }) => time > last);
  return [...present, ...coming.map((folder) => ({ ...folder, admitted: admittedAt(definition, clock, folder) }))];
}

/** Where an injected value has several spellings, Hive's own is the likely one. */
function spellings(domain: Domain, value: KeyValue): string[] {
  return domain.textsFor(value) ?? (value === null ? [] : [escapePathName(value)].filter(domain.has));
}

/** The texts of the keys that spell the time. They are narrowed key by key, so that no year is spelt out in minutes. */
function timeChoices(
  { domains }: Template,
  clock: PartitionClock,
  { since, until }: Period,
  textsOf: (domain: Domain, key: number) => string[],
): Texts[] | undefined {
  let choices: Texts[] = [domains.map(() => undefined)];
  for (const key of clock.keys) {
    const isLast = key === clock.keys.at(-1);
    const domain = domainSince(domains[key] as Domain, since, clock);
    if (domain.size > MOST_TEXTS && !isInjected(domain)) return undefined;
    const texts = textsOf(domain, key);
    if (choices.length * texts.length > MOST_TEXTS) return undefined;
    // With 1 for each finer key, a choice has a time near its start. So one more is kept at each end.
    const slack = isLast ? 0 : 1;
    const timed = choices
      .flatMap((chosen) => texts.map((text) => chosen.with(key, text)))
      .flatMap((chosen) => {
        const time = clock.timeOf(chosen.map((text, at) => (text === undefined ? "1" : valueIn(domains, at, text))));
        return time === null ? [] : [{ chosen, time }];
      })
      .sort((a, b) => a.time - b.time);
    const first = timed.findLastIndex(({ time }) => time <= since) - 1;
    const last = timed.findLastIndex(({ time }) => time <= until) + slack;
    choices = timed.slice(Math.max(first, 0), last + 1).map(({ chosen }) => chosen);
  }
  return choices;
}

const valueIn = (domains: readonly Domain[], key: number, text: string) => (domains[key] as Domain).valueFor(text);

/** A date's domain from a little before this time. */
function domainSince(domain: Domain, since: number, clock: PartitionClock): Domain {
  for (const margin of LOOK_BACK) {
    const narrowed = domain.from?.(since - margin);
    const [first] = narrowed?.texts() ?? [];
    if (narrowed && first !== undefined && (clock.startOf(domain.valueFor(first)) ?? Infinity) <= since)
      return narrowed;
  }
  return domain.from?.(since) ?? domain;
}

function projectedFolder({ head, slots, domains }: Template, clock: PartitionClock, texts: Texts): ProjectedFolder {
  const values = texts.map((text, key) => valueIn(domains, key, text as string));
  const parts = slots.map(({ key, tail }) => texts[key] + tail);
  const beforeTime = slots.findIndex(({ key }) => clock.keys.includes(key));
  return {
    prefix: head + parts.join(""),
    values,
    time: clock.timeOf(values) as number,
    stem: head + parts.slice(0, beforeTime).join(""),
  };
}

/** For a folder that the projection does not name yet. */
function admittedAt(definition: TableDefinition, clock: PartitionClock, { values, time }: ProjectedFolder): number {
  const index = clock.keys[0] as number;
  const key = definition.keys[index];
  const offset = key && nowOffset(keyProperty(definition, key, "range")?.split(",")[1] ?? "");
  return offset ? addTime(clock.startOf(values[index] ?? null) ?? time, -offset.amount, offset.unit) : time;
}
