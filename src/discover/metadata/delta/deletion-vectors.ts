import { countDeleted, encodeDeleted } from "../../../model/deleted-rows.ts";
import { CatalogError, messageOf } from "../../../model/errors.ts";
import { pathNamedIn } from "../named-files.ts";
import { invalidMetadata } from "../schemas/json.ts";
import { type MetadataContext, readOnce } from "../table-files/context.ts";
import { NeedsExtension } from "../table-files/limits.ts";
import { framedPositions, vectorPositions } from "../table-files/roaring.ts";
import { uuidText } from "../table-files/value-text.ts";
import { type DeletionVector, pathOfUri } from "./actions.ts";

const Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
const UUID_IN_Z85 = 20;
/** A file starts with its version, in one byte. */
const FIRST_OFFSET = 1;
/** A length before each vector, and a checksum after it. */
const FRAME_BYTES = 8;

/** The rows of `dataFile` that its vector deletes. `root` is the table's folder. */
export async function readDeletionVector(
  vector: DeletionVector,
  dataFile: string,
  root: string,
  context: MetadataContext,
): Promise<string> {
  const what = `the deletion vector of ${dataFile}`;
  try {
    const deleted =
      vector.storageType === "i"
        ? encodeDeleted(vectorPositions(fromZ85(vector.pathOrInlineDv)))
        : await storedVector(vector, root, context);
    if (countDeleted(deleted) === Number(vector.cardinality)) return deleted;
    throw new Error(`it has ${countDeleted(deleted)} rows, and the log says ${vector.cardinality}`);
  } catch (cause) {
    if (cause instanceof CatalogError || cause instanceof NeedsExtension) throw cause;
    throw invalidMetadata(what, `is damaged (${messageOf(cause)})`, cause);
  }
}

function storedVector(vector: DeletionVector, root: string, context: MetadataContext): Promise<string> {
  const path = pathOf(vector, root);
  const start = vector.offset ?? FIRST_OFFSET;
  return readOnce(context, `delta-vector-1 ${start}`, path, async () => {
    const frame = await context.store.read(path, { start, end: start + vector.sizeInBytes + FRAME_BYTES });
    return encodeDeleted(framedPositions(Buffer.from(frame)));
  });
}

function pathOf({ storageType, pathOrInlineDv: named }: DeletionVector, root: string): string {
  if (storageType === "p") return pathOfUri(root, named);
  if (storageType !== "u") throw new NeedsExtension(`deletion vectors of the storage type ${storageType}`);
  const folder = named.slice(0, -UUID_IN_Z85);
  const uuid = uuidText(fromZ85(named.slice(-UUID_IN_Z85)).toString("hex"));
  return pathNamedIn(root, `${folder && `${folder}/`}deletion_vector_${uuid}.bin`);
}

/** Five characters spell four bytes. */
function fromZ85(encoded: string): Buffer {
  const bytes = Buffer.alloc((encoded.length / 5) * 4);
  for (let word = 0; word * 5 < encoded.length; word++) {
    const digits = [...encoded.slice(word * 5, word * 5 + 5)].map((character) => Z85.indexOf(character));
    if (digits.length < 5 || digits.includes(-1)) throw new Error("it is not Z85 text");
    bytes.writeUInt32BE(
      digits.reduce((value, digit) => value * Z85.length + digit),
      word * 4,
    );
  }
  return bytes;
}
