import { setTimeout as sleep } from "node:timers/promises";
import type { Problem } from "../../../model/snapshot.ts";
import type { GlueApi } from "./api.ts";
import { isS3Tables } from "./kinds.ts";

/** How long a finished walk waits for the answer. A Glue look-alike may fail this call, and be retried for long. */
const PATIENCE_MS = 500;

/**
 * Starts asking for the catalogs beside the account's default one, and gives a function that reports each as skipped.
 * Nothing that is built depends on the answer, so an identity that may not ask loses only the report.
 */
export function reportOtherCatalogs(api: GlueApi, catalogId: string | undefined): () => Promise<Problem[]> {
  const asked = api.catalogs(catalogId).catch(() => []);
  return async () => {
    const catalogs = await Promise.race([asked, sleep(PATIENCE_MS, [], { ref: false })]);
    return catalogs.flatMap(({ CatalogId: id = "", FederatedCatalog }): Problem[] => {
      const name = id.slice(id.indexOf(":") + 1);
      // S3 Tables has one parent catalog, which holds nothing but a catalog for each table bucket.
      if (isS3Tables(FederatedCatalog) && name === "s3tablescatalog") return [];
      const message = `it is a catalog beside the default one, and was not walked; build it with --catalog-id ${id}.`;
      return [{ status: "skipped", database: name, code: "other-catalog", message }];
    });
  };
}
