// Manifests and manifest lists are Avro container files. avsc decodes their records. Its own reader of containers is a
// stream that must be given the wanted fields before it has seen the file's, so the few lines of framing are here.
import { inflateRawSync } from "node:zlib";
import avro from "avsc";
import { decompress as unzstd } from "fzstd";
import { compressors } from "hyparquet-compressors";
import { LRUCache } from "lru-cache";
import { CatalogError, messageOf } from "../../../model/errors.ts";
import { invalidMetadata } from "../schemas/json.ts";

/** The fields to read of a record: `true` for a whole field, or those of the record that it holds. */
export type Wanted = { readonly [field: string]: true | Wanted };

interface RecordSchema {
  readonly fields: readonly { readonly name: string; readonly type: unknown; readonly "field-id"?: number }[];
}

const SYNC_BYTES = 16;
const HEADER = avro.Type.forSchema({
  type: "record",
  name: "Header",
  fields: [
    { name: "magic", type: { type: "fixed", name: "Magic", size: 4 } },
    { name: "meta", type: { type: "map", values: "string" } },
    { name: "sync", type: { type: "fixed", name: "Sync", size: SYNC_BYTES } },
  ],
});
const BLOCK = avro.Type.forSchema({
  type: "record",
  name: "Block",
  fields: [
    { name: "count", type: "long" },
    { name: "data", type: "bytes" },
    { name: "sync", type: { type: "fixed", name: "Sync", size: SYNC_BYTES } },
  ],
});

/** avsc's own `long` refuses values past 2^53, which snapshot ids and partition values have. */
const BIG_LONG = avro.types.LongType.__with({
  fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
  toBuffer: (value: bigint) => Buffer.from(BigInt64Array.of(value).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value: unknown) => typeof value === "bigint",
  compare: (a: bigint, b: bigint) => Number(a > b) - Number(a < b),
});

const CODECS = new Map<string, (data: Buffer) => Uint8Array>([
  ["null", (data) => data],
  ["deflate", (data) => inflateRawSync(data)],
  ["zstandard", (data) => unzstd(data)],
  ["snappy", unsnappy],
]);

/** avsc compiles a reader for each schema, which takes longer than reading a small manifest. */
const decoders = new LRUCache<string, { type: avro.Type; resolver: avro.Resolver }>({ max: 64 });

export interface AvroFile<T> {
  readonly meta: Readonly<Record<string, string>>;
  readonly records: readonly T[];
}

/** The records of a file, with those of the wanted fields that it has. Every `long` is a bigint. */
export function readAvro<T>(bytes: Uint8Array, wanted: Wanted, path: string): AvroFile<T> {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  try {
    if (file.toString("latin1", 0, 4) !== "Obj\x01") throw new Error("it does not start as Avro does");
    let { value: header, offset } = decode(HEADER, file, 0);
    const codec = header.meta["avro.codec"] ?? "null";
    const unpack = CODECS.get(codec);
    if (!unpack) {
      const advice = "set the table's write.avro.compression-codec to gzip, and rewrite its manifests";
      throw new CatalogError("unsupported-codec", `${path} is packed with ${codec}, which we cannot read; ${advice}.`);
    }
    const { type, resolver } = decoderFor(header.meta["avro.schema"], wanted);
    const records: T[] = [];
    while (offset < file.length) {
      const block = decode(BLOCK, file, offset);
      if (!block.value.sync.equals(header.sync)) throw new Error("a block ends without the file's marker");
      const data = Buffer.from(unpack(block.value.data));
      for (let left = block.value.count, at = 0; left > 0; left--) {
        const record = decode(type, data, at, resolver);
        records.push(record.value);
        at = record.offset;
      }
      offset = block.offset;
    }
    return { meta: header.meta, records };
  } catch (cause) {
    if (cause instanceof CatalogError) throw cause;
    throw invalidMetadata(path, `cannot be read as Avro (${messageOf(cause)})`, cause);
  }
}

function decode(type: avro.Type, bytes: Buffer, at: number, resolver?: avro.Resolver) {
  const decoded = type.decode(bytes, at, resolver);
  if (decoded.offset < 0) throw new Error("it is cut short");
  return decoded;
}

function decoderFor(schemaText: string, wanted: Wanted) {
  const key = JSON.stringify(wanted) + schemaText;
  let decoder = decoders.get(key);
  if (!decoder) {
    const typeOf = (schema: unknown) =>
      avro.Type.forSchema(schema as avro.Schema, { registry: { long: BIG_LONG }, wrapUnions: false });
    const written = JSON.parse(schemaText, withoutDefaults);
    const type = typeOf(narrowed(written, wanted));
    decoder = { type, resolver: type.createResolver(typeOf(written)) };
    decoders.set(key, decoder);
  }
  return decoder;
}

/** Reading needs no defaults, and avsc refuses some that writers give. */
function withoutDefaults(key: string, value: unknown): unknown {
  return key === "default" ? undefined : value;
}

function narrowed(record: RecordSchema, wanted: Wanted): RecordSchema {
  const fields = record.fields.flatMap((field) => {
    const inner = Object.hasOwn(wanted, field.name) ? wanted[field.name] : undefined;
    if (!inner) return [];
    return [inner === true ? field : { ...field, type: narrowedType(field.type, inner) }];
  });
  return { ...record, fields };
}

/** BigQuery makes every field a union with null. */
function narrowedType(type: unknown, wanted: Wanted): unknown {
  if (Array.isArray(type)) return type.map((member) => narrowedType(member, wanted));
  return type === "null" ? type : narrowed(type as RecordSchema, wanted);
}

/** The field ids of the record that this path of names leads to. */
export function fieldIdsAt({ meta }: AvroFile<unknown>, path: readonly string[]): (number | undefined)[] {
  const step = (record: RecordSchema | undefined, name: string) =>
    [record?.fields.find((field) => field.name === name)?.type].flat().find((type) => type !== "null") as RecordSchema;
  const record = path.reduce(step, JSON.parse(meta["avro.schema"] as string));
  return record?.fields.map((field) => field["field-id"]) ?? [];
}

/** A Snappy block starts with its plain length as a varint, and Avro ends it with a checksum. */
function unsnappy(data: Buffer): Uint8Array {
  let length = 0;
  for (let at = 0, more = true; more; at++) {
    length += (data.readUInt8(at) & 0x7f) * 2 ** (7 * at);
    more = data.readUInt8(at) >= 0x80;
  }
  return (compressors.SNAPPY as (input: Uint8Array, length: number) => Uint8Array)(data.subarray(0, -4), length);
}
