// A source is one file's part in a table. Its id changes whenever its rows in the view might, so a copy that holds a
// source of the same id is known to be right.
import { hash } from "node:crypto";
import type { EmitOptions } from "../../emit/options.ts";
import { tableQuery } from "../../emit/views/table-query.ts";
import { hasPartitionTime } from "../../emit/views/view-columns.ts";
import type { Reading } from "../../model/definition.ts";
import type { FileFormat } from "../../model/formats.ts";
import type { CatalogTable, DataFile, Partition } from "../../model/snapshot.ts";
import { compareKeyValues } from "../../projection/key-value.ts";
import type { Choice } from "./choose.ts";

export interface Source {
  readonly id: string;
  readonly partition: Partition;
  readonly file: DataFile;
  /** The file's index in its partition. */
  readonly position: number;
}

/** 96 bits, in base64. */
const ID_LENGTH = 16;

export const pathOf = ({ partition, file }: Source) => partition.prefix + file.name;

/** The chosen files in the order of the copies: by time, then by keys, then as they arrived. */
export function sourcesOf({ table, partitions }: Choice, options: EmitOptions): Source[] {
  const recipes = new Map<Reading | undefined, string>();
  const ids = new Set<string>();
  return [...partitions].sort(partitionOrder(table)).flatMap((partition) => {
    const { reading, values, time, prefix } = partition;
    const recipe = recipes.get(reading) ?? recipeOf(table, reading, options);
    recipes.set(reading, recipe);
    const shared = JSON.stringify([recipe, values, time]);
    return partition.files
      .map((file, position) => {
        let id = digest(
          shared + JSON.stringify([prefix + file.name, file.size, file.etag || file.modified, file.deleted]),
        );
        // A file that stands in the table twice gives its rows twice.
        while (ids.has(id)) id = digest(id);
        ids.add(id);
        return { id, partition, file, position };
      })
      .sort((a, b) => a.file.modified - b.file.modified);
  });
}

const digest = (value: string) => hash("sha256", value, "base64url").slice(0, ID_LENGTH);

/**
 * A digest of the SQL that reads such a file. It so covers the columns, the format and the reader's own code, and leaves
 * out what changes no row, such as a comment.
 */
function recipeOf(table: CatalogTable, given: Reading | undefined, { partitionTime }: EmitOptions): string {
  const { definition, timed } = table;
  const own = given ?? ({ format: definition.format } as Reading);
  const reading = { ...own, format: withoutKnownTypes(own.format) };
  const probe = { values: [], time: null, prefix: "/", files: [{ name: "probe.gz", size: 1, modified: 0 }], reading };
  const query = tableQuery({ definition, timed, partitions: [probe], buckets: [], notes: [], listedAt: 0 });
  return digest(`${hasPartitionTime(table, { partitionTime })} ${query}`);
}

/** What is known of Parquet files' types changes how fast they are read, and not their values. */
function withoutKnownTypes(format: FileFormat): FileFormat {
  if (format.kind === "parquet") return { ...format, fileTypes: undefined, knownFromBytes: undefined };
  return format.kind === "mapped-parquet" ? { ...format, checksTypes: undefined, sampled: undefined } : format;
}

/** NULL comes first. */
function partitionOrder({ definition }: CatalogTable): (a: Partition, b: Partition) => number {
  const comparers = definition.keys.map(({ type }) => compareKeyValues(type));
  return (a, b) => {
    if (a.time !== b.time) return (a.time ?? Number.NEGATIVE_INFINITY) - (b.time ?? Number.NEGATIVE_INFINITY);
    for (const [index, compare] of comparers.entries()) {
      const [x = null, y = null] = [a.values[index], b.values[index]];
      const order = x === null || y === null ? Number(y === null) - Number(x === null) : compare(x, y);
      if (order !== 0) return order;
    }
    return 0;
  };
}
