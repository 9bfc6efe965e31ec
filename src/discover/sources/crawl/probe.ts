import pMap from "p-map";
import type { Memo } from "../../../cache/cache.ts";
import { memoised, type ObjectVersion, READS_AT_ONCE } from "../../../cache/memoised.ts";
import { UnsupportedError } from "../../../model/errors.ts";
import type { Store } from "../../../storage/store.ts";
import { assertKnownCodec } from "../../listing/readable.ts";
import { type Footer, findFooter, readFooter } from "../../metadata/parquet/footer.ts";
import { sampleCsv } from "../../metadata/samples/csv-sample.ts";
import { readHead, TextFault } from "../../metadata/samples/head.ts";
import { sampleJson } from "../../metadata/samples/json-sample.ts";
import type { DiscoveryContext } from "../source.ts";
import { type DataKind, kindByName } from "./file-names.ts";
import type { Sample } from "./text-table.ts";

/** What a file turned out to hold. Files that hold the same share one object. */
export type Content =
  | ({ readonly kind: "parquet" } & Pick<Footer, "fields" | "rounded">)
  | Sample
  /** Data that cannot be read, which fails its table. */
  | { readonly kind: "broken"; readonly meant?: DataKind; readonly error: unknown }
  /** Nothing that we take for data. */
  | { readonly kind: "unknown"; readonly reason: string }
  | { readonly kind: "blank" };

export type Probed<T> = T & { readonly content: Content };

const MIB = 1024 * 1024;
/** Up to this many text files get a large sample each; more than that get a small one. */
const FEW_FILES = 200;
const SMALL_SAMPLE_BYTES = 64 * 1024;
/** DuckDB's own limit for one JSON record. */
const MAX_SAMPLE_BYTES = 16 * MIB;

/** Reads the footer or the start of each file, unless the memo has this version of it. */
export function probeFiles<T extends ObjectVersion>(
  objects: readonly T[],
  { store, signal, onFiles }: DiscoveryContext,
  memo?: Memo,
): Promise<Probed<T>[]> {
  const texts = objects.filter(({ path }) => kindByName(path) !== "parquet").length;
  const sampleBytes = texts <= FEW_FILES ? MIB : SMALL_SAMPLE_BYTES;
  const distinct = new Map<string, Content>();
  const probeOne = async (object: T): Promise<Probed<T>> => {
    signal?.throwIfAborted();
    onFiles?.(1);
    try {
      const content = await probe(object, store, sampleBytes, memo);
      const key = JSON.stringify(content);
      if (!distinct.has(key)) distinct.set(key, content);
      return { ...object, content: distinct.get(key) as Content };
    } catch (cause) {
      signal?.throwIfAborted();
      const error = cause instanceof TextFault ? new TextFault(`${object.path} ${cause.message}`, { cause }) : cause;
      return { ...object, content: { kind: "broken", meant: kindByName(object.path), error } };
    }
  };
  return pMap(objects, probeOne, { concurrency: READS_AT_ONCE });
}

async function probe(object: ObjectVersion, store: Store, sampleBytes: number, memo?: Memo): Promise<Content> {
  const meant = kindByName(object.path);
  if (meant === "orc" || meant === "avro") {
    const advice = meant === "orc" ? "DuckDB has no reader for it" : "a crawl does not read it; register it in Glue";
    throw new UnsupportedError(meant, `${object.path} is ${meant === "orc" ? "ORC" : "Avro"}, and ${advice}.`);
  }
  if (meant === undefined) {
    const footer = await findFooter(object, store, memo);
    if (footer) return parquetContent(footer);
  }
  if (meant !== "parquet") {
    assertKnownCodec(object.path);
    const sampled = await memoised(memo, `sample-3-${sampleBytes}`, object, () => sample(object, store, sampleBytes));
    if (sampled) return sampled;
  }
  return parquetContent(await readFooter(object, store, memo));
}

function parquetContent({ fields, rounded }: Footer): Content {
  return { kind: "parquet", fields, rounded };
}

/** Null where the file starts as Parquet does. */
async function sample(object: ObjectVersion, store: Store, bytes: number): Promise<Content | null> {
  const meant = kindByName(object.path);
  let json = meant === "json";
  try {
    const head = await readHead(object, store, bytes);
    if (!head) return null;
    json ||= !meant && /^\s*(\[\s*)?\{\s*["}]/.test(head.text);
    const found = json ? sampleJson(head) : await sampleCsv(head);
    if (found?.kind === "csv" && meant === undefined && found.layout.width === 1) {
      return { kind: "unknown", reason: "is text with no columns." };
    }
    if (found || head.whole) return found ?? { kind: "blank" };
  } catch (error) {
    if (meant || json || !(error instanceof TextFault)) throw error;
    return { kind: "unknown", reason: error.message };
  }
  if (bytes < MAX_SAMPLE_BYTES) return sample(object, store, bytes * 16);
  throw new TextFault("has too few whole records in its first 16 MiB; write smaller records, one on each line.");
}
