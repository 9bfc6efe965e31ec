// What Iceberg and Delta tables have in common, once their metadata has been read: columns with origins, and files
// that are grouped into partitions by their values and by how they are read.
import type { Column } from "../../../model/columns.ts";
import type { Reading } from "../../../model/definition.ts";
import { countDeleted } from "../../../model/deleted-rows.ts";
import { groupBy } from "../../../model/group-by.ts";
import type { MappedFormat, Origin } from "../../../model/origins.ts";
import type { Note, Partition } from "../../../model/snapshot.ts";
import { underOnePrefix } from "../named-files.ts";
import type { MetadataContext } from "./context.ts";
import { fileFormats, type MappedSchema, type TableFile } from "./file-formats.ts";
import { currentOrigin, type SchemaField } from "./schema-fields.ts";

type Listed = Omit<Partition, "time">;

/** The columns, each with the origin that it has in a file written today. */
export function withOrigins(columns: readonly Column[], fields: readonly SchemaField[]): Column[] {
  const byName = new Map(fields.map((field) => [field.name, field]));
  return columns.map((column) => {
    const field = byName.get(column.name);
    const origin: Origin = field ? { ...(field.id !== undefined && { id: field.id }), ...currentOrigin(field) } : {};
    return Object.keys(origin).length > 0 ? { ...column, origin } : column;
  });
}

/** The table's own format, and its partitions with a reading wherever they differ from that. */
export async function mapFiles(
  files: readonly TableFile[],
  schema: MappedSchema,
  context: MetadataContext,
): Promise<{ format: MappedFormat; listed: Listed[]; notes: Note[] }> {
  const { usual, own, notes } = await fileFormats(files, schema, context);
  const usualKey = JSON.stringify(usual);
  const readings = new Map<string, Reading>();
  function readingOf(file: TableFile): Reading | undefined {
    if (!own.has(file) && !file.deleted) return undefined;
    const format = { ...(own.get(file) ?? usual), ...(file.deleted && { deletes: true as const }) };
    const key = JSON.stringify(format);
    if (key !== usualKey && !readings.has(key)) readings.set(key, { format });
    return readings.get(key);
  }
  const listed = [...groupBy(files, readingOf)].flatMap(([reading, alike]) =>
    partitionsOf(alike).map((partition) => ({ ...partition, ...(reading && { reading }) })),
  );
  return { format: usual, listed, notes };
}

export function partitionsOf(files: readonly TableFile[]): Listed[] {
  const sharing = [...groupBy(files, ({ values }) => values)];
  return [...groupBy(sharing, ([values]) => JSON.stringify(values)).values()].map((equal) => {
    const members = equal.flatMap(([, some]) => some);
    const counted = members.every(({ rows }) => rows !== undefined);
    const rows = members.reduce((sum, file) => sum + (file.rows ?? 0) - countDeleted(file.deleted), 0);
    return {
      values: (members[0] as TableFile).values,
      ...underOnePrefix(members),
      ...(counted && { statistics: { rows, ranges: {} } }),
    };
  });
}
