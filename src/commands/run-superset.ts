import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { CATALOG_ALIAS, withCatalogFile } from "../build/catalog-file.ts";
import { type SupersetViews, supersetViews } from "../build/superset-views.ts";
import { storedSetup } from "../emit/catalog/connection-setup.ts";
import { readsText } from "../emit/catalog/thread-count.ts";
import { supersetBundle } from "../emit/superset/bundle.ts";
import { configModule, MODULE_MARK } from "../emit/superset/config-module.ts";
import { datasetsOf } from "../emit/superset/datasets.ts";
import { CatalogError, messageOf, UsageError } from "../model/errors.ts";
import { groupBy } from "../model/group-by.ts";
import { isS3 } from "../model/location.ts";
import { bucketsRead } from "../model/mirror.ts";
import { catalogPathOf } from "./catalog-flag.ts";
import { checkSignIn } from "./check-sign-in.ts";
import type { Invocation } from "./command.ts";
import { mfaPrompt } from "./mfa-prompt.ts";
import { firstFew, formatCount, writeNote } from "./print.ts";
import type { supersetFlags } from "./superset.ts";

const MOST_TABLES_NAMED = 10;

export async function writeSupersetFiles(invocation: Invocation<typeof supersetFlags>): Promise<number> {
  const { out, databaseName, serverPath, workerMemory, cacheTimeout, secrets, withKeys = false } = invocation.flags;
  checkSignIn(invocation.flags);
  const catalogPath = catalogPathOf(invocation);
  if (isS3(catalogPath) && serverPath === undefined) {
    throw new UsageError(
      `Superset opens a local file; copy ${catalogPath} to its machine, and give that --server-path.`,
    );
  }
  // Links are not followed, so that Superset opens each new version.
  const path = serverPath ?? resolve(catalogPath);
  if (!isAbsolute(path)) throw new UsageError(`--server-path is "${path}"; give an absolute path.`);
  const { views, remedies, hasBuckets, hasText, fallbackSetup } = await withCatalogFile(
    catalogPath,
    async (catalog, connection, isScript) => {
      if (isScript) {
        throw new UsageError(
          `Superset cannot open the script ${catalogPath}; give --catalog a file from \`glue-duckdb build\`.`,
        );
      }
      return {
        ...(await supersetViews(catalog, connection, CATALOG_ALIAS)),
        hasText: readsText(catalog.tables),
        hasBuckets: catalog.tables.some((table) => bucketsRead(table).length > 0),
        fallbackSetup: storedSetup(catalog.tables, { ...catalog.options, secrets }),
      };
    },
    { ...mfaPrompt(invocation.signal), signal: invocation.signal },
  );
  const { datasets, skipped } = datasetsOf(views);
  const database = { name: databaseName, path, memoryGib: workerMemory, hasBuckets, hasText, cacheTimeout };

  const module = `superset_${databaseName.replace(/\W/g, "_")}`;
  const modulePath = join(dirname(out), `${module}.py`);
  const signIn = withKeys ? "with-keys" : secrets ? "stored" : "none";
  writeOver(out, supersetBundle(database, datasets), "PK", "it is not a ZIP file");
  writeOver(modulePath, configModule(database, { signIn, fallbackSetup }), MODULE_MARK, "we did not write it");
  writeNote(
    `Wrote ${out}: the database "${databaseName}" at ${path}, and ${formatCount(datasets.length, "dataset")}.`,
    ...skipped.map((view) => `Left out ${view}: Superset would read its name as a template.`),
    ...adviceOf(remedies),
    `Put ${modulePath} on Superset's PYTHONPATH, add \`import ${module}\` to superset_config.py, and restart it.`,
    "In Superset, open Datasets and press Import.",
  );
  return 0;
}

function adviceOf(remedies: SupersetViews["remedies"]): string[] {
  const largestFirst = remedies.toSorted((a, b) => b.table.files - a.table.files);
  return [...groupBy(largestFirst, ({ remedy }) => remedy)].map(([remedy, found]) => {
    const all = found.map(({ table }) => `${table.schema}.${table.view} (${formatCount(table.files, "file")})`);
    const names = firstFew(all, MOST_TABLES_NAMED);
    return `Build with --${remedy}, and a range on the table's own time will skip files in: ${names.join(", ")}.`;
  });
}

/** Replaces only a file that starts with `mark`. */
function writeOver(path: string, content: string | Uint8Array, mark: string, otherwise: string): void {
  try {
    const existing = existsSync(path) ? readFileSync(path, "latin1") : "";
    if (existing && !existing.startsWith(mark)) throw new Error(otherwise);
    writeFileSync(path, content);
  } catch (cause) {
    throw new CatalogError("cannot-write", `Cannot write ${path}: ${messageOf(cause)}; give another --out.`, { cause });
  }
}
