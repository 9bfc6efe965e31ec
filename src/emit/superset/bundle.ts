import { createHash } from "node:crypto";
import { strToU8, zipSync } from "fflate";
import { stringify } from "yaml";
import { UsageError } from "../../model/errors.ts";
import { threadsFor } from "../catalog/thread-count.ts";
import type { Dataset } from "./datasets.ts";

export interface SupersetDatabase {
  /** Its name in Superset, from which all ids follow. */
  readonly name: string;
  /** The catalog's absolute path on Superset's machine. */
  readonly path: string;
  /** DuckDB's limit in one worker, which all its charts share. */
  readonly memoryGib: number;
  /** Whether any table is in S3. Local files need no more threads than cores. */
  readonly hasBuckets: boolean;
  /** Whether any table is text, whose readers need more memory. */
  readonly hasText: boolean;
  /** In milliseconds; 0 turns the cache off. */
  readonly cacheTimeout: number;
}

/** The bundle holds these for a new database. The module sets them too, as an import never changes an existing one. */
export function engineSettings({ memoryGib, hasBuckets, hasText }: SupersetDatabase): Record<string, string | number> {
  return { memory_limit: `${memoryGib}GiB`, ...(hasBuckets && { threads: threadsFor(memoryGib * 1024, hasText) }) };
}

const VERSION = "1.0.0";
/** To Superset, a timeout of 0 means that results never expire. */
const NO_CACHE = -1;

/** The ZIP that Superset's dataset import takes. The same catalog gives the same bytes. */
export function supersetBundle(database: SupersetDatabase, datasets: readonly Dataset[]): Uint8Array {
  if (database.path.includes("?")) {
    throw new UsageError(`Superset would cut ${database.path} at its "?"; keep the catalog at a path without one.`);
  }
  const databaseId = stableId(database.name);
  const cache_timeout = Math.ceil(database.cacheTimeout / 1000) || NO_CACHE;
  const documents: Record<string, object> = {
    metadata: { type: "SqlaTable" },
    "databases/catalog": {
      database_name: database.name,
      sqlalchemy_uri: `duckdb:///${database.path}?access_mode=read_only`,
      expose_in_sqllab: true,
      allow_dml: false,
      cache_timeout,
      extra: { engine_params: { connect_args: { config: engineSettings(database) } } },
      // Superset calls this optional, but fails without it.
      allow_file_upload: false,
      uuid: databaseId,
    },
  };
  for (const { schema, view, fields } of datasets) {
    const uuid = stableId(database.name, schema, view);
    documents[`datasets/catalog/${uuid}`] = { ...fields, cache_timeout, uuid, database_uuid: databaseId };
  }
  // Python reads YAML 1.1, where a bare `no`, `=` or date is not text.
  const style = { version: "1.1", defaultStringType: "QUOTE_DOUBLE", defaultKeyType: "PLAIN", lineWidth: 0 } as const;
  const files = Object.entries(documents).map(([path, document]) => {
    const yaml = stringify({ ...document, version: VERSION }, { ...style, doubleQuotedAsJSON: true });
    return [`bundle/${path}.yaml`, strToU8(yaml.replace(UNPRINTABLE, escaped))];
  });
  return zipSync(Object.fromEntries(files), { mtime: new Date(2000, 0, 1) });
}

/** What Python's YAML reader refuses or takes for a line break, and JSON leaves as it is. */
const UNPRINTABLE = /[\u007f-\u009f\u2028\u2029\ufffe\uffff]/g;

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** A version 8 UUID that depends on these names alone, so that importing again updates. */
function stableId(...names: readonly string[]): string {
  const hex = createHash("sha256")
    .update(JSON.stringify(["glue-duckdb", ...names]))
    .digest("hex");
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-8${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}
