import { dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Table } from "@aws-sdk/client-glue";
import type { ErrorCode } from "../../../model/error-codes.ts";
import { CatalogError, UnsupportedError } from "../../../model/errors.ts";
import { isObject } from "../../../model/json.ts";
import { normaliseLocation } from "../../../model/location.ts";
import { problemOf } from "../../../model/problem.ts";
import type { DiscoveryContext, Source, SourceTable } from "../source.ts";
import { assertNotFederated } from "./kinds.ts";
import {
  type Paged,
  readSavedCatalog,
  type SavedCatalog,
  type SavedDatabase,
  type SavedTable,
} from "./saved-catalog.ts";
import { checkPartition, checkTable } from "./saved-records.ts";
import { tableOf } from "./table.ts";
import { entryInsteadOfTable } from "./view.ts";

/** The tables in saved answers of `aws glue`. A location may be local, and relative to its table's file. */
export function glueJsonSource(paths: readonly string[]): Source {
  return async function* (selection, context) {
    const catalog = readSavedCatalog(paths);
    assertWhole(catalog, "databases");
    for (const [database, saved] of catalog.databases) {
      if (!selection.database(database)) continue;
      try {
        const target = followDatabase(catalog, saved);
        for (const [name, table] of target.tables) {
          if (!selection.table(database, name)) continue;
          yield savedTable(catalog, table, { database, name }, context).then(
            (table) => ({ kind: "table", table }) as const,
            (error) => entryInsteadOfTable({ database, name }, error),
          );
        }
        assertWhole(target, "tables");
      } catch (error) {
        yield { kind: "problem", problem: problemOf({ database }, error) };
      }
    }
  };
}

function followDatabase(catalog: SavedCatalog, saved: SavedDatabase): SavedDatabase {
  const { TargetDatabase: link, FederatedDatabase } = saved.record ?? {};
  assertNotFederated(FederatedDatabase);
  if (!isObject(link) || saved.tables.size > 0) return saved;
  const target = catalog.databases.get(String(link.DatabaseName));
  if (target?.tables.size) return target;
  throw notSaved("dead-link", `it links to ${link.DatabaseName}, whose tables were`, "get-tables");
}

async function savedTable(
  catalog: SavedCatalog,
  listed: SavedTable,
  subject: { database: string; name: string },
  context: DiscoveryContext,
): Promise<SourceTable> {
  const link = recordOf(listed).record.TargetTable;
  const target = link && catalog.databases.get(link.DatabaseName ?? subject.database)?.tables.get(link.Name ?? "");
  const saved = target?.records.length ? target : listed;
  const { record, file } = recordOf(saved);
  // Glue fills a link's record in with its target's, where the caller may see that.
  if (link && !record.StorageDescriptor?.Location && !record.ViewOriginalText && !record.ViewDefinition) {
    throw notSaved("dead-link", `it links to ${link.DatabaseName}.${link.Name}, which was`, "get-table");
  }
  const folder = dirname(resolve(file));
  return tableOf(record, subject, {
    locate: (location) => normaliseLocation(location, folder),
    maxPartitions: context.maxFiles,
    *partitions() {
      assertWhole(saved, "partitions");
      if (saved.partitions.length === 0 && !catalog.emptyPartitions) {
        throw notSaved(
          "partitions-not-saved",
          "it has partition keys and no projection, but its partitions were",
          "get-partitions",
        );
      }
      for (const partition of saved.partitions) yield [checkPartition(partition)];
    },
    async registryColumns() {
      throw new UnsupportedError("no-columns", "its columns are in Glue's schema registry; build it from live Glue.");
    },
  });
}

/** A table may have been saved twice, but then alike. */
function recordOf({ records: [first, ...others] }: SavedTable): { record: Table; file: string } {
  if (!first) throw notSaved("table-not-saved", "its partitions were saved, but the table itself was", "get-table");
  const record = checkTable(first);
  const essence = (table: Table) => [
    table.StorageDescriptor,
    table.PartitionKeys,
    table.Parameters,
    table.ViewOriginalText,
    table.ViewDefinition,
  ];
  const other = others.find((saved) => !isDeepStrictEqual(essence(checkTable(saved)), essence(record)));
  if (!other) return { record, file: first.file };
  throw new CatalogError("saved-twice", `${first.file} and ${other.file} define it differently; keep only one.`);
}

function assertWhole({ continuedIn, ended }: Paged, list: "databases" | "tables" | "partitions"): void {
  if (!continuedIn || ended) return;
  throw new CatalogError(
    "truncated-save",
    `the ${list} in ${continuedIn} stop at a NextToken, so some are missing; ` +
      `save \`aws glue get-${list}\` again without --max-items, --max-results or --no-paginate.`,
  );
}

function notSaved(code: ErrorCode, what: string, command: string): CatalogError {
  return new CatalogError(code, `${what} not saved; add the output of \`aws glue ${command}\` to --glue-json.`);
}
