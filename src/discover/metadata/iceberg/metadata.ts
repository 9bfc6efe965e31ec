import { constants } from "node:buffer";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { z } from "zod";
import { messageOf } from "../../../model/errors.ts";
import type { JsonObject } from "../../../model/json.ts";
import { invalidMetadata, parseObject } from "../schemas/json.ts";
import { type MetadataContext, readOnce } from "../table-files/context.ts";

const SpecField = z.looseObject({
  name: z.string(),
  transform: z.string(),
  "source-id": z.number().optional(),
  "field-id": z.number().optional(),
});
const Schema = z.looseObject({ "schema-id": z.number().default(0) });
const Snapshot = z.looseObject({
  "snapshot-id": z.string(),
  "manifest-list": z.string().optional(),
  manifests: z.array(z.string()).optional(),
});
const MetadataFile = z.looseObject({
  "format-version": z.number(),
  schema: Schema.optional(),
  schemas: z.array(Schema).optional(),
  "current-schema-id": z.number().optional(),
  "partition-spec": z.array(SpecField).default([]),
  "partition-specs": z.array(z.looseObject({ "spec-id": z.number(), fields: z.array(SpecField) })).optional(),
  "default-spec-id": z.number().default(0),
  "sort-orders": z.array(z.looseObject({ fields: z.array(SpecField.omit({ name: true })) })).default([]),
  properties: z.record(z.string(), z.unknown()).default({}),
  "current-snapshot-id": z.string().nullish(),
  snapshots: z.array(Snapshot).default([]),
  "encryption-keys": z.array(z.unknown()).default([]),
});

export interface PartitionField {
  /** Absent in early tables of format version 1. */
  readonly id?: number | undefined;
  readonly name: string;
  /** As the spec writes it: `identity`, `day`, `bucket[16]`. */
  readonly transform: string;
  /** Absent for a transform of several columns. */
  readonly sourceId?: number | undefined;
}

/** What we use of a metadata file, the same for every format version. Plain JSON. */
export interface TableMetadata {
  readonly version: number;
  readonly schema: JsonObject;
  /** Every schema that the table has had, or nothing if some of them are no longer recorded. */
  readonly history?: readonly JsonObject[];
  readonly specs: Readonly<Record<number, readonly PartitionField[]>>;
  readonly defaultSpec: number;
  /** The ids of the columns that some sort order starts with. */
  readonly sortedBy: readonly number[];
  readonly comment?: string;
  readonly nameMapping?: string;
  readonly encrypted: boolean;
  /** Absent until the table's first commit. */
  readonly snapshot?: {
    readonly manifestList?: string | undefined;
    /** Format version 1 may name the manifests here, in place of a list. */
    readonly manifests?: readonly string[] | undefined;
  };
}

/** Snapshot ids and default values can be past 2^53, where `JSON.parse` would round them. */
const LONG_VALUES = /("(?:(?:current-)?snapshot-id|initial-default)"\s*:\s*)(-?\d+)(?=\s*[,}])/g;

export function readMetadata(path: string, gzip: boolean, context: MetadataContext): Promise<TableMetadata> {
  return readOnce(context, "iceberg-metadata-2", path, async () => {
    const stored = await context.store.read(path);
    const json = new TextDecoder().decode(gzip ? await unzip(stored, path) : stored);
    const parsed = MetadataFile.safeParse(parseObject(json.replace(LONG_VALUES, '$1"$2"'), path));
    if (parsed.success) return normalise(parsed.data, path);
    throw invalidMetadata(
      path,
      `is not Iceberg metadata, since it has no valid ${parsed.error.issues[0]?.path.join(".")}`,
    );
  });
}

function normalise(file: z.infer<typeof MetadataFile>, path: string): TableMetadata {
  const { schemas = [], properties, snapshots } = file;
  const schema = schemas.find((one) => one["schema-id"] === file["current-schema-id"]) ?? file.schema;
  if (!schema) throw invalidMetadata(path, "lacks its current schema");
  const schemaIds = new Set(schemas.map((one) => one["schema-id"]));
  const historyIsWhole = schemas.length > 0 && schemas.every((_, id) => schemaIds.has(id));

  const currentId = file["current-snapshot-id"] ?? "-1";
  const current = snapshots.find((snapshot) => snapshot["snapshot-id"] === currentId);
  if (currentId !== "-1" && !current?.["manifest-list"] && !current?.manifests) {
    throw invalidMetadata(path, `lacks the manifests of its current snapshot, ${currentId}`);
  }
  const specs = file["partition-specs"] ?? [{ "spec-id": 0, fields: file["partition-spec"] }];
  const { comment, "schema.name-mapping.default": nameMapping } = properties;
  return {
    version: file["format-version"],
    schema,
    ...(historyIsWhole && { history: schemas }),
    specs: Object.fromEntries(
      specs.map((spec) => [
        spec["spec-id"],
        spec.fields.map(({ name, transform, "source-id": sourceId, "field-id": id }) => ({
          id,
          name,
          transform,
          sourceId,
        })),
      ]),
    ),
    defaultSpec: file["default-spec-id"],
    sortedBy: file["sort-orders"].flatMap(({ fields }) => fields[0]?.["source-id"] ?? []),
    ...(typeof comment === "string" && { comment }),
    ...(typeof nameMapping === "string" && { nameMapping }),
    encrypted: file["encryption-keys"].length > 0 || "encryption.key-id" in properties,
    ...(current && {
      snapshot: { manifestList: current["manifest-list"], manifests: current.manifests },
    }),
  };
}

function unzip(bytes: Uint8Array, path: string): Promise<Uint8Array> {
  return promisify(gunzip)(bytes, { maxOutputLength: constants.MAX_STRING_LENGTH }).catch((cause) => {
    throw invalidMetadata(path, `cannot be read as gzip (${messageOf(cause)})`, cause);
  });
}

export function specOf(metadata: TableMetadata, id: number): readonly PartitionField[] {
  const spec = metadata.specs[id];
  if (!spec) throw invalidMetadata("the table's metadata", `lacks the partition spec ${id}`);
  return spec;
}
