import { UnsupportedError } from "../model/errors.ts";
import { folderOf, isS3, splitS3 } from "../model/location.ts";
import type { KeyValue } from "../model/snapshot.ts";
import { type Domain, listedDomain } from "./domain.ts";
import type { PartitionClock } from "./partition-time.ts";
import type { Template } from "./template.ts";

/** The values wanted of each key; undefined means any. */
export type WantedValues = readonly (readonly KeyValue[] | undefined)[];

/** A key with more texts is left whole: going through them would cost more than the requests saved. */
const MOST_FILTERED = 20_000;
const MOST_BUCKETS = 1000;

function withDomain(template: Template, key: number, domain: Domain): Template {
  return { ...template, domains: template.domains.with(key, domain) };
}

/** At least the partitions that have these values. */
export function narrowedTo(template: Template, wanted: WantedValues): Template {
  const domains = template.domains.map((domain, key) => {
    const texts = wanted[key]?.map(domain.textsFor);
    return !texts || texts.includes(undefined) ? domain : listedDomain(texts.flat() as string[], domain.valueFor);
  });
  return { ...template, domains };
}

/**
 * Templates that together hold at least the partitions as late as the one with these values: a later year, or that
 * year and a later month, and so on.
 */
export function narrowedFrom(template: Template, clock: PartitionClock, values: readonly KeyValue[]): Template[] {
  const templates: Template[] = [];
  let tied = template;
  clock.keys.forEach((key, depth) => {
    const domain = template.domains[key] as Domain;
    const rank = (value: KeyValue) => (depth === 0 ? (clock.startOf(value) ?? Number.NaN) : Number(value));
    const edge = rank(values[key] ?? null);
    const narrowed = (keep: (own: number) => boolean) => {
      const wide = depth === 0 && domain.from ? domain.from(edge) : domain;
      if (wide.size > MOST_FILTERED) return withDomain(tied, key, wide);
      const texts = [...wide.texts()].filter((text) => keep(rank(domain.valueFor(text))));
      return withDomain(tied, key, listedDomain(texts, domain.valueFor));
    };
    templates.push(narrowed((own) => own > edge));
    tied = narrowed((own) => own === edge);
  });
  return [...templates, tied];
}

/** One template for each bucket that placeholders in the bucket's name give. No listing can find those. */
export function perBucket(template: Template): Template[] {
  const [slot, ...slots] = template.slots;
  if (
    !slot ||
    !isS3(template.head) ||
    folderOf(template.head).length > `s3://${splitS3(template.head).bucket}`.length
  ) {
    return [template];
  }
  const domain = template.domains[slot.key] as Domain;
  const templates: Template[] = [];
  for (const text of domain.size <= MOST_BUCKETS ? domain.texts() : []) {
    const fixed = withDomain(template, slot.key, listedDomain([text], domain.valueFor));
    const inner = perBucket({ ...fixed, head: template.head + text + slot.tail, slots });
    templates.push(...inner.map(({ domains }) => ({ ...template, domains })));
    if (templates.length > MOST_BUCKETS) break;
  }
  if (domain.size <= MOST_BUCKETS && templates.length <= MOST_BUCKETS) return templates;
  throw new UnsupportedError(
    "unsupported-projection",
    `storage.location.template has keys in its bucket's name that are injected or give over ${MOST_BUCKETS} buckets. ` +
      "Project them as a short enum.",
  );
}
