import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { CatalogError, messageOf, UsageError } from "../model/errors.ts";
import { catalogFlag, catalogPathOf } from "./catalog-flag.ts";
import { defineCommand } from "./command.ts";
import { formatCount, writeNote } from "./print.ts";

export const supersetCommand = defineCommand({
  name: "superset",
  describe: "Write a Superset import bundle: the database, and a dataset for each view",
  options: {
    ...catalogFlag,
    out: { type: "string", path: true, value: "FILE", default: "bundle.zip", describe: "The bundle" },
    databaseName: { type: "string", value: "NAME", default: "glue", describe: "The database's name in Superset" },
    serverPath: { type: "string", value: "PATH", describe: "The catalog's path as Superset sees it, if that differs" },
  },
  examples: [
    ["glue-duckdb superset --catalog catalog.duckdb --out bundle.zip", "For a Superset on this machine"],
    ["glue-duckdb superset --server-path /data/catalog.duckdb", "For one in a container"],
  ],
  async run(invocation) {
    const { withCatalogFile } = await import("../build/catalog-file.ts");
    const { datasetsOf } = await import("../emit/superset/datasets.ts");
    const { supersetBundle } = await import("../emit/superset/bundle.ts");
    const { out, databaseName, serverPath } = invocation.flags;
    const catalog = catalogPathOf(invocation);
    // Links are not followed, so that Superset opens each new version.
    const path = serverPath ?? resolve(catalog);
    if (!isAbsolute(path)) throw new UsageError(`--server-path is "${path}"; give an absolute path.`);
    const { datasets, skipped } = await withCatalogFile(catalog, datasetsOf);
    writeBundle(out, supersetBundle({ name: databaseName, path }, datasets));
    writeNote(
      `Wrote ${out}: the database "${databaseName}" at ${path}, and ${formatCount(datasets.length, "dataset")}.`,
      ...skipped.map((view) => `Left out ${view}: Superset would read its name as a template.`),
      "In Superset, open Datasets and press Import.",
    );
    return 0;
  },
});

function writeBundle(out: string, bundle: Uint8Array): void {
  try {
    const existing = existsSync(out) ? readFileSync(out) : Buffer.alloc(0);
    if (existing.length > 0 && existing.toString("latin1", 0, 2) !== "PK") throw new Error("it is not a ZIP file");
    writeFileSync(out, bundle);
  } catch (cause) {
    throw new CatalogError("cannot-write", `Cannot write ${out}: ${messageOf(cause)}; give another --out.`, { cause });
  }
}
