import type { ObjectVersion } from "../../../cache/memoised.ts";
import type { CrawledFormat } from "../../../model/crawled-formats.ts";
import { CatalogError, messageOf } from "../../../model/errors.ts";
import type { Store } from "../../../storage/store.ts";

/** The start of a text file. */
export interface Head {
  readonly text: string;
  /** Whether this is all of it. */
  readonly whole: boolean;
  readonly compression?: CrawledFormat["compression"];
}

/** A fault in a file's text. The message follows the file's path. */
export class TextFault extends CatalogError {
  constructor(message: string, options?: ErrorOptions) {
    super("unreadable-text", message, options);
  }
}

const CODECS = [
  { name: "gzip", magic: "1f8b", extension: ".gz", load: async () => (await import("fflate")).Gunzip },
  { name: "zstd", magic: "28b52ffd", extension: ".zst", load: async () => (await import("fzstd")).Decompress },
] as const;

const PARQUET_MAGIC = "50415231";

/** Unpacking stops at the step that passes the limit, so a small step bounds what a bomb can take. */
const STEP_BYTES = 2048;

/** About `limit` bytes of text, unpacked. A byte-order mark is dropped. Nothing for a Parquet file. */
export async function readHead({ path, size }: ObjectVersion, store: Store, limit: number): Promise<Head | undefined> {
  const stored = await store.read(path, { start: 0, end: Math.min(size, limit) });
  const start = Buffer.from(stored.subarray(0, 4)).toString("hex");
  if (start === PARQUET_MAGIC) return undefined;
  const codec = CODECS.find(({ magic }) => start.startsWith(magic));
  const { bytes, whole } = codec
    ? await unpack(codec, stored, size <= limit, limit)
    : { bytes: stored, whole: size <= limit };
  const named = CODECS.find(({ extension }) => path.endsWith(extension));
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: !whole });
    return { text, whole, compression: codec === named ? undefined : (codec?.name ?? "uncompressed") };
  } catch (cause) {
    throw new TextFault("is not UTF-8 text; save it as UTF-8.", { cause });
  }
}

async function unpack(codec: (typeof CODECS)[number], stored: Uint8Array, complete: boolean, limit: number) {
  const chunks: Uint8Array[] = [];
  let [length, offset] = [0, 0];
  const stream = new (await codec.load())((chunk: Uint8Array) => {
    chunks.push(chunk.slice());
    length += chunk.length;
  });
  try {
    for (; offset < stored.length && length <= limit; offset += STEP_BYTES) {
      stream.push(stored.subarray(offset, offset + STEP_BYTES), complete && offset + STEP_BYTES >= stored.length);
    }
  } catch (cause) {
    throw new TextFault(`is damaged ${codec.name} (${messageOf(cause)}); replace or remove it.`, { cause });
  }
  const whole = complete && offset >= stored.length && length <= limit;
  return { bytes: Buffer.concat(chunks, Math.min(length, limit)), whole };
}
