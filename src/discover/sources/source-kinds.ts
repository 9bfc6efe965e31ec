import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Memo } from "../../cache/cache.ts";
import type { SourceKind } from "../../model/definition.ts";
import { UsageError } from "../../model/errors.ts";
import type { Aws } from "../../storage/aws/clients.ts";
import { savedFiles } from "./glue/saved-files.ts";
import type { Source } from "./source.ts";

/** Where tables come from. Glue is the default; naming another source turns it off unless `glue` is true. */
export interface SourceOptions {
  readonly glue?: boolean;
  /** The account whose Glue catalog to read. */
  readonly catalogId?: string;
  /** Files saved from `aws glue get-tables` and `get-partitions`. */
  readonly glueJson?: readonly string[];
  /** S3 or local folders to find tables in. */
  readonly crawl?: readonly string[];
  /** Regular expressions, tried on each crawled file's path below the location and on each folder above it. */
  readonly includePath?: readonly string[];
  readonly declared?: DeclaredTables;
  /** Read Flowfile's catalog from where Flowfile keeps it. */
  readonly flowfile?: boolean;
  /** Read Flowfile's catalog from this SQLite file. */
  readonly catalogDb?: string;
  readonly ownerId?: number;
  readonly includeCloud?: boolean;
  /** `FROM=TO` prefixes for the paths in Flowfile's catalog. */
  readonly pathMap?: readonly string[];
}

/** The `tables` section of a configuration file. */
export interface DeclaredTables {
  readonly section: unknown;
  /** Where a value stands in the file, for messages. */
  readonly placeOf: (path: readonly PropertyKey[]) => string;
  /** What relative locations start from. */
  readonly baseFolder: string;
}

export interface SourceNeeds {
  readonly aws: Aws;
  /** The memo for what is read at these locations. */
  memo(locations: unknown): Promise<Memo>;
}

/** Imports the source only now, so that a run loads no other's libraries. */
type OpenSource = (needs: SourceNeeds) => Promise<Source>;

export interface ChosenSource {
  readonly kind: SourceKind;
  readonly open: OpenSource;
}

interface SourceTraits {
  /** As in "Crawled table sales.orders". */
  readonly adjective: string;
  /** Whether `explain` gives the statements that would make such a table in Athena. */
  readonly offersAthenaDdl: boolean;
  /** Nothing where the options do not ask for this source. Throws where they set it up without asking for it. */
  choose(options: SourceOptions): OpenSource | undefined;
}

/** Every kind of source, in the order of walking. Live Glue is apart, in `chooseSources`, since it is the default. */
export const SOURCES: Readonly<Record<SourceKind, SourceTraits>> = {
  glue: {
    adjective: "Glue",
    offersAthenaDdl: false,
    choose: ({ glueJson }) =>
      glueJson?.length ? async () => (await import("./glue/json-source.ts")).glueJsonSource(glueJson) : undefined,
  },
  crawl: {
    adjective: "Crawled",
    offersAthenaDdl: true,
    choose({ crawl, includePath }) {
      if (crawl?.length) {
        return async (needs) =>
          (await import("./crawl/source.ts")).crawlSource(crawl, { includePath, memo: await needs.memo(crawl) });
      }
      if (!includePath?.length) return undefined;
      throw new UsageError("--include-path selects files in a crawl; add --crawl, or select tables with --include.");
    },
  },
  config: {
    adjective: "Declared",
    offersAthenaDdl: true,
    choose({ declared }) {
      if (!declared) return undefined;
      const { section, ...place } = declared;
      return async (needs) =>
        (await import("./declared/source.ts")).declaredSource(section, { ...place, memo: await needs.memo(section) });
    },
  },
  flowfile: {
    adjective: "Flowfile",
    offersAthenaDdl: false,
    choose(options) {
      if (options.flowfile || options.catalogDb !== undefined) {
        return async () => (await import("./flowfile/source.ts")).flowfileSource(options);
      }
      if (options.ownerId === undefined && !options.includeCloud && !options.pathMap?.length) return undefined;
      throw new UsageError(
        "--owner-id, --include-cloud and --path-map concern Flowfile; add --flowfile or --catalog-db.",
      );
    },
  },
};

/** Every chosen source but live Glue. */
export function otherSources(options: SourceOptions): ChosenSource[] {
  return (Object.keys(SOURCES) as SourceKind[]).flatMap((kind) => {
    const open = SOURCES[kind].choose(options);
    return open ? [{ kind, open }] : [];
  });
}

export function usesGlue(options: SourceOptions): boolean {
  return options.glue ?? otherSources(options).length === 0;
}

export function chooseSources(options: SourceOptions): ChosenSource[] {
  const sources = otherSources(options);
  if (usesGlue(options)) {
    const open = async ({ aws }: SourceNeeds) =>
      (await import("./glue/source.ts")).glueSource(aws, { catalogId: options.catalogId });
    sources.unshift({ kind: "glue", open });
  }
  if (sources.length > 0) return sources;
  throw new UsageError("--no-glue leaves no source; add --glue-json, --crawl or --flowfile.");
}

/** Differs whenever Glue's records may come from elsewhere: another catalog, another or an edited saved file. */
export function glueOrigin(options: SourceOptions): unknown {
  const saved = (options.glueJson ?? []).flatMap(savedFiles).map((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return [resolve(path), stats?.size, stats?.mtimeMs];
  });
  return [usesGlue(options), options.catalogId, saved];
}
