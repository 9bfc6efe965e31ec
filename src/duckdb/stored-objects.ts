// A DuckDB file's schemas, tables, views and macros, each as the bytes that DuckDB stored it in. To open or save a file,
// DuckDB takes every one of them apart. But a view's or a macro's bytes point to nothing else in the file, so they can be
// moved to another as they are.
//
// The bytes are those of DuckDB's BinarySerializer: an object is a run of fields, each after its 16-bit id, and ends in
// FF FF. Nothing gives an object's length, so each is found by how it starts. No text can look like that, since SQL
// holds no NUL, and the number found is checked against the list's own count.
import type { FileHandle } from "node:fs/promises";
import { readObjectList, UnknownLayoutError } from "./metadata-blocks.ts";

/** By DuckDB's CatalogType. */
const KINDS = { 1: "table", 2: "schema", 3: "view", 30: "macro", 31: "table macro" } as const;

export interface StoredObject {
  readonly kind: (typeof KINDS)[keyof typeof KINDS] | "other";
  readonly schema: string;
  /** Empty for a schema. */
  readonly name: string;
  readonly bytes: Buffer;
}

export interface StoredObjects {
  /** Each comes after its schema. */
  readonly all: readonly StoredObject[];
  /** Adds schemas, views and macros of another file. DuckDB must have finished with this one. */
  add(objects: readonly StoredObject[]): Promise<void>;
  /** Makes a copy for reading, in an empty file, that has only some of the objects. */
  copyOnly(objects: readonly StoredObject[], target: FileHandle): Promise<void>;
}

const fieldId = (id: number) => Buffer.of(id, 0);
const FIELD = { list: fieldId(100), catalog: fieldId(101), schema: fieldId(102), name: fieldId(200) };
const END = Buffer.of(0xff, 0xff);
/** Field 99 is the kind. Field 100 is the definition, which is present (1) and has the kind again in its field 100. */
const startOf = (kind: number) => Buffer.of(99, 0, kind, 100, 0, 1, 100, 0, kind);
const KIND_AT = 2;
const START_BYTES = startOf(0).length;
/** What stands where one object meets the next, whatever its kind. */
const SEAM = Buffer.concat([END, startOf(0).subarray(0, KIND_AT)]);

/** Throws an UnknownLayoutError where it cannot. */
export async function readStoredObjects(handle: FileHandle): Promise<StoredObjects> {
  const list = await readObjectList(handle);
  const all = splitList(list.bytes).map(describe);
  return {
    all,
    add: (objects) => list.replace(listOf([...all, ...objects])),
    copyOnly: (objects, target) => list.copyWith(listOf(objects), target),
  };
}

const holds = (bytes: Buffer, at: number, wanted: Buffer) => wanted.every((byte, index) => bytes[at + index] === byte);
const isStart = (bytes: Buffer, at: number) => holds(bytes, at, startOf(bytes[at + KIND_AT] ?? 0));

function splitList(list: Buffer): Buffer[] {
  const count = readNumber(list, FIELD.list.length);
  if (!holds(list, 0, FIELD.list) || !isStart(list, count.end)) throw new UnknownLayoutError("No list of objects.");
  const starts = [count.end];
  for (let at = list.indexOf(SEAM); at >= 0; at = list.indexOf(SEAM, at + SEAM.length)) {
    if (isStart(list, at + END.length)) starts.push(at + END.length);
  }
  if (starts.length !== count.value) throw new UnknownLayoutError("The objects cannot be told apart.");
  // The list's own end is followed only by zeros.
  const end = list.lastIndexOf(END);
  return starts.map((start, index) => list.subarray(start, starts[index + 1] ?? end));
}

function listOf(objects: readonly StoredObject[]): Buffer[] {
  return [FIELD.list, spellNumber(objects.length), ...objects.map(({ bytes }) => bytes), END];
}

function describe(bytes: Buffer): StoredObject {
  const kind = KINDS[bytes[KIND_AT] as keyof typeof KINDS] ?? "other";
  const schemaAt = holds(bytes, START_BYTES, FIELD.catalog)
    ? readText(bytes, START_BYTES, FIELD.catalog).end
    : START_BYTES;
  const schema = readText(bytes, schemaAt, FIELD.schema);
  const name = kind === "schema" ? "" : readText(bytes, bytes.indexOf(FIELD.name, schema.end), FIELD.name).value;
  return { kind, schema: schema.value, name, bytes };
}

function readText(bytes: Buffer, at: number, field: Buffer): { value: string; end: number } {
  if (!holds(bytes, at, field)) throw new UnknownLayoutError("An object has no name.");
  const length = readNumber(bytes, at + field.length);
  const end = length.end + length.value;
  return { value: bytes.toString("utf8", length.end, end), end };
}

/** LEB128: seven bits to a byte, lowest first, with the top bit set in all but the last. */
function readNumber(bytes: Buffer, at: number): { value: number; end: number } {
  let value = 0;
  for (let end = at, scale = 1; ; scale *= 128) {
    const byte = bytes[end++] ?? 0;
    value += (byte % 128) * scale;
    if (byte < 128) return { value, end };
  }
}

function spellNumber(value: number): Buffer {
  if (value < 128) return Buffer.of(value);
  return Buffer.concat([Buffer.of((value % 128) + 128), spellNumber(Math.floor(value / 128))]);
}
