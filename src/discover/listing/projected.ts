import pMap from "p-map";
import type { TableDefinition } from "../../model/definition.ts";
import { folderOf, isS3, splitS3 } from "../../model/location.ts";
import { comparePaths, sharedStart } from "../../model/path-order.ts";
import type { Partition } from "../../model/snapshot.ts";
import { narrowedFrom, narrowedTo, perBucket } from "../../projection/narrowing.ts";
import { expectedPrefixes, keyProperty } from "../../projection/projection.ts";
import { matchesOf, seekIn, startOf, type Template } from "../../projection/template.ts";
import type { Collector } from "./collector.ts";
import type { Expectation } from "./report.ts";
import type { Subset } from "./subset.ts";

/** The folder above the first placeholder, or above the first after the bucket's name. */
export function rootOf(template: Template): string {
  const folder = folderOf(template.head);
  return isS3(folder) && !splitS3(folder).bucket ? folderOf(startOf(template)) : folder;
}

async function listBucket(template: Template, collector: Collector, subset: Subset | undefined) {
  const parts = subset?.from ? narrowedFrom(template, subset.from.clock, subset.from.values) : [template];
  const nonEmpty = parts.filter(({ domains }) => domains.every(({ size }) => size > 0));
  if (subset && nonEmpty.length === 0) return [];
  const prefix = subset ? nonEmpty.map(startOf).reduce(sharedStart) : rootOf(template);
  const found = await collector.search({
    prefix,
    guide: { seek: (path) => nonEmpty.flatMap((part) => seekIn(part, path) ?? []).sort(comparePaths)[0] },
    ownersOf(folder) {
      const owners = matchesOf(template, folder).map(({ prefix, values }, index, all) => {
        const samePrefix = all.slice(0, index).filter((other) => other.prefix === prefix).length;
        return { id: samePrefix > 0 ? `${prefix}${samePrefix}` : prefix, prefix, values };
      });
      return subset ? owners.filter(({ values }) => subset.holds(values)) : owners;
    },
    strays: subset ? undefined : collector.report.straysUnder(prefix),
  });
  return found.map(({ partition }) => partition);
}

export async function listProjected(
  template: Template,
  collector: Collector,
  subset: Subset | undefined,
): Promise<Partition[]> {
  const buckets = perBucket(subset?.only ? narrowedTo(template, subset.only) : template);
  return (await pMap(buckets, (bucket) => listBucket(bucket, collector, subset), { concurrency: 16 })).flat();
}

export function expectProjected(definition: TableDefinition, template: Template, now: number): Expectation {
  const [example] = expectedPrefixes(definition, now, 1);
  const emptyKey = definition.keys.find((_, key) => template.domains[key]?.size === 0);
  const expected = example === undefined ? "" : `, which expects prefixes such as ${example}`;
  return {
    folder: example === undefined ? template.head : `the projected prefixes, such as ${example}`,
    stray: () => ({
      code: "unprojected-objects",
      why: `outside the projection${expected}. Check its template, ranges, formats and digits.`,
    }),
    cause:
      emptyKey &&
      `projection.${emptyKey.name}.range (${keyProperty(definition, emptyKey, "range")}) ends before it starts.`,
  };
}
