import { setTimeout as sleep } from "node:timers/promises";
import type { CacheOptions } from "../cache/disk-store.ts";
import { CatalogError, UsageError } from "../model/errors.ts";
import type { AwsOptions } from "../storage/aws/settings.ts";
import { type BuildOptions, buildInto } from "./build-catalog.ts";
import { replayOptions } from "./built-with.ts";
import { sessionFor, withOutput } from "./open-output.ts";
import { refreshScope } from "./refresh-scope.ts";
import type { BuildReport } from "./report.ts";

/** All else comes from the catalog's record of its build. */
export interface RefreshOptions
  extends Omit<AwsOptions, "region">,
    CacheOptions,
    Pick<BuildOptions, "out" | "dryRun" | "allowDrop" | "refreshSince" | "signal" | "onProgress"> {
  /** Each as `database.table`, or by its view's name. */
  readonly tables: readonly string[];
  /** How many milliseconds to wait while other runs have the output. The default is an hour. */
  readonly waitTimeout?: number;
}

const DEFAULT_WAIT = 3_600_000;
const RETRY_AFTER = 250;

/** Another run has the lock, or got ahead of this one from another machine. */
const isBusy = (error: unknown): error is CatalogError =>
  error instanceof CatalogError && (error.code === "locked" || error.code === "output-changed");

/**
 * Lists some tables of a catalog or script again, with the options that it was built with, and keeps the rest as they
 * are. It waits its turn behind a running build. The report has only the tables named.
 *
 * @example
 * const { problems } = await refreshCatalog({ out: "catalog.duckdb", tables: ["sales.orders"] });
 */
export async function refreshCatalog(options: RefreshOptions): Promise<BuildReport> {
  const { tables, waitTimeout = DEFAULT_WAIT, ...given } = options;
  if (!tables?.length) throw new UsageError("Name the tables to refresh, as in sales.orders.");
  const deadline = Date.now() + waitTimeout;
  for (let isFirstTry = true; ; isFirstTry = false) {
    try {
      return await refreshOnce(tables, given);
    } catch (cause) {
      if (!isBusy(cause)) throw cause;
      if (Date.now() >= deadline) {
        const message = `Other runs still have ${given.out}, so nothing was refreshed; try again, or raise --wait-timeout.`;
        throw new CatalogError("wait-timeout", message, { cause });
      }
      if (isFirstTry)
        given.onProgress?.({ kind: "warning", message: `Waiting for another run to finish with ${given.out}.` });
      await sleep(RETRY_AFTER);
    }
  }
}

function refreshOnce(tables: readonly string[], given: BuildOptions): Promise<BuildReport> {
  // This session only reaches the output. The one that lists needs options that are stored there.
  return withOutput({ ...given, cache: false }, async (opened) => {
    const catalog = opened.existing?.catalog;
    if (!catalog) {
      throw new CatalogError(
        "not-a-catalog",
        `${given.out} holds no catalog to refresh; build it first, or give another --out.`,
      );
    }
    if (!catalog.builtWith) {
      const message = `${given.out} does not record the options that it was built with; rebuild it once with your usual \`build\` or \`attach\` command, and then refresh.`;
      throw new CatalogError("not-refreshable", message);
    }
    const options = { ...replayOptions(catalog.builtWith, given), format: opened.existing?.format };
    const session = await sessionFor(options);
    try {
      return await buildInto({ ...opened, session }, options, refreshScope(tables, catalog, options));
    } finally {
      session.close();
    }
  });
}
