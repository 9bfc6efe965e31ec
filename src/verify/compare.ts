// Compares one table or view, partition by partition.
import { CatalogError, messageOf } from "../model/errors.ts";
import { foldName } from "../model/names.ts";
import type { Aws } from "../storage/aws/clients.ts";
import { type Side, type Summary, summarise } from "./checksum/side.ts";
import { type Examination, examine, explainColumns, explainFailure, type Mismatch } from "./examine.ts";
import { idOf, keyValueOf } from "./partitions.ts";
import { periodLength } from "./periods.ts";
import type { VerifiedTable } from "./report.ts";
import { sidesOf } from "./sides.ts";
import { notCompared, type Subject } from "./subjects.ts";

export interface Comparison extends Examination {
  readonly aws: Aws;
  readonly signal?: AbortSignal;
}

/** Only an interruption is thrown. Any other fault makes the subject unverified. */
export async function compare(subject: Subject, comparison: Comparison): Promise<VerifiedTable> {
  const name = subject.local.join(".");
  const { kind, sampled } = subject;
  try {
    const { differences, ...counts } = await compareRows(subject, comparison);
    return { name, kind, status: differences.length > 0 ? "different" : "same", sampled, ...counts, differences };
  } catch (error) {
    comparison.signal?.throwIfAborted();
    if (!(error instanceof CatalogError)) throw error;
    // Our query fails where a file of the snapshot has gone or been overwritten.
    const differences = error.code === "query-failed" ? await explainFailure(subject, comparison) : [];
    if (differences.length === 0) return notCompared(name, kind, "unverified", messageOf(error));
    return { name, kind, status: "different", sampled, partitions: 0, rows: 0, differences };
  }
}

async function compareRows(subject: Subject, comparison: Comparison) {
  await comparison.catalog.setUp(subject.reads, comparison.aws);
  const sides = await sidesOf(subject, comparison);
  // Ours goes first, since it costs nothing when it fails.
  const ours = await summariesById(sides.catalog, subject);
  const theirs = await summariesById(sides.remote, subject);
  const ids = [...new Set([...subject.partitions, ...[...ours.keys(), ...theirs.keys()].sort()])];
  const mismatches = ids.flatMap((id): Mismatch[] => {
    const [catalog, remote] = [ours.get(id), theirs.get(id)];
    const isEqual = checksumsOf(catalog) === checksumsOf(remote);
    return isEqual && !catalog?.rounded.length ? [] : [{ values: JSON.parse(id), catalog, remote, isEqual }];
  });
  return {
    partitions: ids.length,
    rows: [...ours.values()].reduce((total, { rows }) => total + rows, 0),
    differences: [
      ...(await explainColumns(subject, sides, comparison)),
      ...(await examine(mismatches, subject, sides, comparison)),
    ],
  };
}

const checksumsOf = (summary?: Summary) => summary && [summary.rows, summary.checksum, ...summary.checksums].join();

async function summariesById(side: Side, { keys, slices }: Subject): Promise<Map<string, Summary>> {
  const groupings = keys.map(({ period, ...key }) => ({
    column: side.columns.findIndex(({ name }) => foldName(name) === foldName((period?.column ?? key).name)),
    length: period && periodLength(period),
  }));
  if (groupings.some(({ column }) => column < 0)) {
    throw new CatalogError("keys-changed", "Its partition keys have changed; rebuild.");
  }
  const summaries = new Map<string, Summary>();
  for (const slice of slices) {
    for (const summary of await summarise(side, slice, groupings)) {
      const id = idOf(keys.map((key, index) => keyValueOf(summary.keys[index] ?? "", key)));
      // One summary must never stand in for another.
      if (summaries.has(id))
        throw new CatalogError("invalid-partition", `Two of its partitions have the values ${id}.`);
      summaries.set(id, summary);
    }
  }
  return summaries;
}
