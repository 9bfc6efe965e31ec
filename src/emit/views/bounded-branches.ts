// Where keys do not already keep a table's files in the order of their bounds, branches are cut by the bounds too.
import { countFiles, type DataFile, type Partition } from "../../model/snapshot.ts";
import { type BoundedColumn, type Part, withFiles } from "./bounded-columns.ts";
import { type CutColumn, cutBranches, FEWEST_FILES, type Member, weightOf } from "./branches.ts";

/** `cutBranches` for the files of one part. */
export function cutPart({ guards, partitions }: Part, keys: readonly CutColumn[], scanWidth: number): Member[][] {
  const bounded = guards.flatMap(({ column, rows }) => (rows === "nulls" ? [] : [column]));
  const [first] = bounded;
  if (!first) return cutBranches(partitions, keys, scanWidth);
  const pieces = partitions.flatMap((partition) => piecesOf(partition, first));
  // An event's time follows its partition's, so the usual cuts serve for it.
  const followsKeys = pieces.length === partitions.length && keys.some((key) => key.isTime);
  const extra = (followsKeys ? [] : bounded).map((column) => ({
    type: column.type,
    isTime: false,
    valueOf: ({ files }: Partition) => column.rangeOf(files[files.length >> 1] as DataFile)[0],
  }));
  const looksUp = countFiles(partitions) > 2 * (first.periods?.ranges.size ?? 0);
  return cutBranches(pieces, [...keys, ...extra], scanWidth, looksUp ? "bounds" : "keys");
}

/** A branch takes whole partitions, so a large one is first cut into runs of files with like bounds. */
function piecesOf(partition: Partition, column: BoundedColumn): Partition[] {
  const length = Math.ceil((FEWEST_FILES * partition.files.length) / weightOf(partition.files));
  if (partition.files.length <= length) return [partition];
  const files = partition.files.toSorted((a, b) => column.compare(column.rangeOf(a)[0], column.rangeOf(b)[0]));
  return Array.from({ length: Math.ceil(files.length / length) }, (_, at) =>
    withFiles(partition, files.slice(at * length, (at + 1) * length)),
  );
}
