// Writes Iceberg's metadata, manifest lists and manifests, for tables that no program here writes: with equality
// deletes, deletion vectors or 100,000 files. The interop suite has Trino and pyiceberg read what this writes.
//
//   const table = icebergWriter({ root, put, schemas: [[field(1, "id", "long")]], specs: [[part(1, "identity")]] });
//   const manifest = table.manifest([{ path, size, rows, partition: [7n], bounds: { 1: [7n, 7n, 0] } }], { sequence: 1 });
//   const metadataLocation = table.commit([manifest]);
import { randomBytes, randomUUID } from "node:crypto";
import { deflateRawSync } from "node:zlib";
import avro from "avsc";

export const field = (id, name, type, more = {}) => ({ id, name, required: false, type, ...more });
export const struct = (...fields) => ({ type: "struct", fields });
export const listOf = (id, element) => ({ type: "list", "element-id": id, "element-required": false, element });

/** A partition field. `type` is the Avro type of its values. */
export const part = (source, transform, name, type = "int") => ({ source, transform, name, type });

export const icebergRecord = (Name, metadata_location, Location = undefined) => ({
  Name,
  TableType: "EXTERNAL_TABLE",
  Parameters: { table_type: "ICEBERG", metadata_location },
  StorageDescriptor: { Location },
});

const LONG = avro.types.LongType.__with({
  fromBuffer: (bytes) => bytes.readBigInt64LE(),
  toBuffer: (value) => Buffer.from(BigInt64Array.of(BigInt(value)).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value) => typeof value === "bigint" || Number.isInteger(value),
  compare: (a, b) => Number(a > b) - Number(a < b),
});

const required = (id, name, type) => ({ name, type, "field-id": id });
const optional = (id, name, type) => ({ name, type: ["null", type], default: null, "field-id": id });
const record = (name, fields) => ({ type: "record", name, fields });
const byId = (key, type) => ({
  type: "array",
  logicalType: "map",
  items: record(`k${key}_v${key + 1}`, [required(key, "key", "int"), required(key + 1, "value", type)]),
});

const manifestSchema = (partition, version) =>
  record("manifest_entry", [
    required(0, "status", "int"),
    optional(1, "snapshot_id", "long"),
    ...(version > 1 ? [optional(3, "sequence_number", "long"), optional(4, "file_sequence_number", "long")] : []),
    required(
      2,
      "data_file",
      record("r2", [
        ...(version > 1 ? [required(134, "content", "int")] : []),
        required(100, "file_path", "string"),
        required(101, "file_format", "string"),
        required(102, "partition", record("r102", partition)),
        required(103, "record_count", "long"),
        required(104, "file_size_in_bytes", "long"),
        optional(110, "null_value_counts", byId(121, "long")),
        optional(125, "lower_bounds", byId(126, "bytes")),
        optional(128, "upper_bounds", byId(129, "bytes")),
        optional(135, "equality_ids", { type: "array", items: "int", "element-id": 136 }),
        optional(143, "referenced_data_file", "string"),
        optional(144, "content_offset", "long"),
        optional(145, "content_size_in_bytes", "long"),
      ]),
    ),
  ]);

const COUNTS = ["added_files", "existing_files", "deleted_files", "added_rows", "existing_rows", "deleted_rows"];
const SUMMARY = record("r508", [
  required(509, "contains_null", "boolean"),
  optional(510, "lower_bound", "bytes"),
  optional(511, "upper_bound", "bytes"),
]);
const listSchema = (version) =>
  record("manifest_file", [
    required(500, "manifest_path", "string"),
    required(501, "manifest_length", "long"),
    required(502, "partition_spec_id", "int"),
    ...(version > 1
      ? [
          required(517, "content", "int"),
          required(515, "sequence_number", "long"),
          required(516, "min_sequence_number", "long"),
        ]
      : []),
    required(503, "added_snapshot_id", "long"),
    ...COUNTS.map((name, at) => required(at < 3 ? 504 + at : 509 + at, `${name}_count`, at < 3 ? "int" : "long")),
    optional(507, "partitions", { type: "array", items: SUMMARY, "element-id": 508 }),
  ]);

const [BYTES, COUNT, META] = ["bytes", "long", { type: "map", values: "string" }].map((one) =>
  avro.Type.forSchema(one),
);
const types = new Map();

/** An Avro container of one block. `pack` compresses it as `codec` does. */
export function avroFile(schema, records, meta = {}, { codec = "deflate", pack = deflateRawSync } = {}) {
  const text = JSON.stringify(schema);
  if (!types.has(text)) types.set(text, avro.Type.forSchema(schema, { registry: { long: LONG }, wrapUnions: false }));
  const sync = randomBytes(16);
  const header = META.toBuffer({ ...meta, "avro.schema": text, "avro.codec": codec });
  const data = pack(Buffer.concat(records.map((one) => types.get(text).toBuffer(one))));
  const block = records.length > 0 ? [COUNT.toBuffer(records.length), BYTES.toBuffer(data), sync] : [];
  return Buffer.concat([Buffer.from("Obj\x01"), header, sync, ...block]);
}

/** A bound's bytes: a number is an int, and a bigint a long. */
function boundBytes(value) {
  if (typeof value === "number") return Buffer.from(Int32Array.of(value).buffer);
  return typeof value === "bigint" ? Buffer.from(BigInt64Array.of(value).buffer) : Buffer.from(value);
}

/** Past 2^53, as real ones are, and next to another snapshot's. */
const SNAPSHOT = 4_611_686_018_427_387_905n;
const CONTENT = { data: 0, positions: 1, equality: 2 };

/** The last of `schemas` and of `specs` is the current one. `put(path, bytes)` stores a file. */
export function icebergWriter({ root, put, schemas, specs = [[]], version = 2, properties = {} }) {
  const partitionIds = [...new Set(specs.flat().map(({ name }) => name))];
  const partitionId = ({ name }) => 1000 + partitionIds.indexOf(name);
  const specFields = (spec) =>
    spec.map((one) => ({
      name: one.name,
      transform: one.transform,
      "source-id": one.source,
      "field-id": partitionId(one),
    }));
  const schemaAt = (id) => ({ ...struct(...schemas[id]), "schema-id": id });

  function entryOf(file, spec) {
    const bounds = (at, encode) =>
      Object.entries(file.bounds ?? {}).map(([id, values]) => ({ key: Number(id), value: encode(values[at]) }));
    const sequence = file.sequence ?? null;
    return {
      status: file.status ?? (sequence === null ? 1 : 0),
      snapshot_id: file.snapshot ?? SNAPSHOT,
      sequence_number: sequence,
      file_sequence_number: sequence,
      data_file: {
        content: CONTENT[file.content ?? "data"],
        file_path: file.path,
        file_format: file.format ?? "PARQUET",
        partition: Object.fromEntries(spec.map(({ name }, at) => [name, file.partition[at]])),
        record_count: file.rows,
        file_size_in_bytes: file.size,
        lower_bounds: bounds(0, boundBytes),
        upper_bounds: bounds(1, boundBytes),
        null_value_counts: bounds(2, (nulls = 0) => nulls),
        equality_ids: file.equalityIds ?? null,
        referenced_data_file: file.target ?? null,
        content_offset: file.offset ?? null,
        content_size_in_bytes: file.length ?? null,
      },
    };
  }

  /** The range of each partition field, by which other readers skip the manifest. */
  function summaries(files, spec) {
    return spec.map((_, at) => {
      const values = files.map(({ partition }) => partition[at]);
      const sorted = values.filter((value) => value !== null).sort((a, b) => Number(a > b) - Number(a < b));
      const [lower_bound, upper_bound] = [sorted[0], sorted.at(-1)].map((end) =>
        end === undefined ? null : boundBytes(end),
      );
      return { contains_null: values.includes(null), lower_bound, upper_bound };
    });
  }

  function save(name, bytes) {
    const path = `${root}/metadata/${name}`;
    put(path, bytes);
    return path;
  }

  return {
    /** Writes a manifest of data files, or of delete files, and gives its row of the manifest list. */
    manifest(files, { sequence = 1, spec: specId = specs.length - 1 } = {}) {
      const spec = specs[specId];
      const content = files.some((file) => file.content) ? 1 : 0;
      // A reader must go by field id, and so the order is not the spec's.
      const partition = spec.map((one) => optional(partitionId(one), one.name, one.type)).reverse();
      const entries = files.map((file) => entryOf(file, spec));
      const bytes = avroFile(manifestSchema(partition, version), entries, {
        schema: JSON.stringify(schemaAt(schemas.length - 1)),
        "partition-spec": JSON.stringify(specFields(spec)),
        "partition-spec-id": String(specId),
        "format-version": String(version),
        content: content ? "deletes" : "data",
      });
      return {
        ...Object.fromEntries(COUNTS.map((name) => [`${name}_count`, name.startsWith("added") ? files.length : 0])),
        manifest_path: save(`${randomUUID()}-m0.avro`, bytes),
        manifest_length: bytes.length,
        partition_spec_id: specId,
        content,
        sequence_number: sequence,
        min_sequence_number: Math.min(sequence, ...files.flatMap((file) => file.sequence ?? [])),
        added_snapshot_id: SNAPSHOT,
        partitions: summaries(files, spec),
      };
    },

    /** Writes a snapshot of these manifests, and gives the path of its metadata file. `more` overrides its fields. */
    commit(manifests, { name = `00001-${randomUUID()}.metadata.json`, ...more } = {}) {
      const sequence = version > 1 ? Math.max(1, ...manifests.map((one) => one.sequence_number)) : 0;
      const snapshot = (id, list) => ({
        "snapshot-id": `#${id}`,
        "sequence-number": sequence,
        "timestamp-ms": 1_700_000_000_000,
        summary: { operation: "append" },
        "schema-id": schemas.length - 1,
        "manifest-list": save(`snap-${id}-1-${randomUUID()}.avro`, avroFile(listSchema(version), list)),
      });
      const metadata = {
        "format-version": version,
        "table-uuid": "5d6c1c1e-7a0b-4f7e-9d55-0c1f6f3a2b10",
        location: root,
        "last-sequence-number": sequence,
        "last-updated-ms": 1_700_000_000_000,
        "last-column-id": 100,
        ...(version === 1 && { schema: schemaAt(schemas.length - 1), "partition-spec": specFields(specs.at(-1)) }),
        ...(version === 3 && { "next-row-id": 0 }),
        schemas: schemas.map((_, id) => schemaAt(id)),
        "current-schema-id": schemas.length - 1,
        "partition-specs": specs.map((spec, id) => ({ "spec-id": id, fields: specFields(spec) })),
        "default-spec-id": specs.length - 1,
        "last-partition-id": 999 + partitionIds.length,
        "sort-orders": [{ "order-id": 0, fields: [] }],
        "default-sort-order-id": 0,
        properties,
        "current-snapshot-id": `#${SNAPSHOT}`,
        snapshots: [snapshot(SNAPSHOT - 1n, []), snapshot(SNAPSHOT, manifests)],
        ...more,
      };
      // JSON has no bigints, so they travel as "#123" until here.
      return save(name, Buffer.from(JSON.stringify(metadata).replace(/"#(-?\d+)"/g, "$1")));
    },
  };
}
