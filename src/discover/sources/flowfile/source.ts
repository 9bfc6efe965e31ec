import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pMapIterable } from "p-map";
import { UnsupportedError } from "../../../model/errors.ts";
import { isS3, normaliseLocation } from "../../../model/location.ts";
import { problemOf } from "../../../model/problem.ts";
import type { Note } from "../../../model/snapshot.ts";
import { underOnePrefix } from "../../metadata/named-files.ts";
import { readFooter } from "../../metadata/parquet/footer.ts";
import { unionColumns } from "../../metadata/parquet/widen.ts";
import type { DiscoveryContext, Source, SourceEntry, SourceTable } from "../source.ts";
import type { SourceOptions } from "../source-kinds.ts";
import { defaultCatalogDb, type FlowfileRow, readFlowfileRows } from "./catalog-db.ts";
import { pathMapper } from "./path-map.ts";

const CLOUD = /^(s3a?|az|abfss?|adl|gs|gcs):\/\//i;

const HISTORY: Note = {
  code: "row-history",
  message: "it keeps old versions of its rows (SCD2), and the view has them all; filter on its is-current column.",
};

/** The tables of a Flowfile catalog, in databases called `{catalog}_{schema}`. */
export function flowfileSource({ catalogDb, ownerId, includeCloud, pathMap = [] }: SourceOptions = {}): Source {
  const mapPath = pathMapper(pathMap);
  const file = resolve(catalogDb ?? defaultCatalogDb());

  function locate(row: FlowfileRow): string {
    if (row.table_type === "virtual") {
      throw new UnsupportedError(
        "virtual",
        "it is a virtual table, which Flowfile computes; write it to a physical one.",
      );
    }
    if (!row.file_path) throw new UnsupportedError("no-data", "it has no files; run the flow that writes it.");
    const path = mapPath(row.file_path);
    const scheme = CLOUD.exec(path)?.[0];
    if (scheme && !includeCloud) throw new UnsupportedError("cloud", `it is stored at ${scheme}; add --include-cloud.`);
    return normaliseLocation(path, dirname(file));
  }

  return async function* (selection, context) {
    async function entryOf(row: FlowfileRow): Promise<SourceEntry[]> {
      const placeholders = { catalog: row.catalog ?? "flowfile", schema: row.schema ?? "main" };
      const subject = { database: `${placeholders.catalog}_${placeholders.schema}`, name: row.name };
      if (!selection.table(subject.database, subject.name)) return [];
      try {
        const stored = await storedAt(locate(row), subject, context);
        const definition = { ...stored.definition, ...(row.description && { comment: row.description }) };
        const notes = row.scd2_config ? [HISTORY] : [];
        return [{ kind: "table", table: { ...stored, definition, placeholders, notes } }];
      } catch (error) {
        context.signal?.throwIfAborted();
        return [{ kind: "problem", problem: problemOf(subject, error) }];
      }
    }

    const rows = (await readFlowfileRows(file)).filter((row) => ownerId === undefined || row.owner_id === ownerId);
    for await (const entries of pMapIterable(rows, entryOf, { concurrency: 16 })) yield* entries;
  };
}

/** What is on disk decides the format and the types: the catalog spells types in several ways. */
async function storedAt(
  location: string,
  subject: { database: string; name: string },
  { store }: DiscoveryContext,
): Promise<SourceTable> {
  const table = { source: "flowfile", ...subject, location, keys: [] } as const;
  const stats = isS3(location) ? undefined : statSync(location, { throwIfNoEntry: false });
  if (stats?.isFile()) {
    const file = { path: location, size: stats.size, modified: Math.trunc(stats.mtimeMs) };
    const columns = unionColumns([{ path: location, fields: (await readFooter(file, store)).fields }]);
    return {
      definition: { ...table, columns, format: { kind: "parquet" }, layout: { kind: "unpartitioned" } },
      listed: [{ values: [], ...underOnePrefix([file]) }],
    };
  }
  if (isS3(location) || statSync(join(location, "_delta_log"), { throwIfNoEntry: false })) {
    return {
      definition: { ...table, columns: [], format: { kind: "delta-scan" }, layout: { kind: "delta", live: true } },
    };
  }
  throw new UnsupportedError(
    "no-data",
    stats
      ? `${location} has no _delta_log; run the flow that writes the table.`
      : `${location} does not exist; if Flowfile runs in a container, map its folder with --path-map FROM=TO.`,
  );
}
