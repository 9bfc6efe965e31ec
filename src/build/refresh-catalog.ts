import type { CacheOptions } from "../cache/disk-store.ts";
import { CatalogError, UsageError } from "../model/errors.ts";
import type { AwsOptions } from "../storage/aws/settings.ts";
import { type BuildOptions, buildInto } from "./build-catalog.ts";
import { replayOptions } from "./built-with.ts";
import { sessionFor, withOutput } from "./open-output.ts";
import { inTurn } from "./outputs/turns.ts";
import { refreshScope } from "./refresh-scope.ts";
import type { BuildReport } from "./report.ts";

/** All else comes from the catalog's record of its build. */
export interface RefreshOptions
  extends Omit<AwsOptions, "region">,
    CacheOptions,
    Pick<
      BuildOptions,
      "out" | "dryRun" | "allowDrop" | "refreshSince" | "settle" | "waitTimeout" | "signal" | "onProgress"
    > {
  /** Each as `database.table`, or by its view's name. */
  readonly tables: readonly string[];
}

/**
 * Lists some tables of a catalog or script again, with the options that it was built with, and keeps the rest as they
 * are. It waits its turn behind a running build. The report has only the tables named.
 *
 * @example
 * const { problems } = await refreshCatalog({ out: "catalog.duckdb", tables: ["sales.orders"] });
 */
export async function refreshCatalog(options: RefreshOptions): Promise<BuildReport> {
  const { tables, ...given } = options;
  if (!tables?.length) throw new UsageError("Name the tables to refresh, as in sales.orders.");
  return inTurn("refresh", given, () => refreshOnce(tables, given));
}

function refreshOnce(tables: readonly string[], given: BuildOptions): Promise<BuildReport> {
  // This session only reaches the output. The one that lists needs options that are stored there.
  return withOutput({ ...given, cache: false, run: "refresh" }, async (opened) => {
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
