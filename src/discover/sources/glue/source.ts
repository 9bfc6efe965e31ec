import type { Database, Table } from "@aws-sdk/client-glue";
import { CatalogError, UnsupportedError } from "../../../model/errors.ts";
import { normaliseLocation } from "../../../model/location.ts";
import { foldName } from "../../../model/names.ts";
import { foundIn } from "../../../model/problem.ts";
import { IsViewError } from "../../../model/views.ts";
import type { Aws } from "../../../storage/aws/clients.ts";
import { avroColumns } from "../../metadata/schemas/avro.ts";
import { jsonSchemaColumns } from "../../metadata/schemas/json-schema.ts";
import type { DiscoveryContext, Source, SourceEntry, SourceTable } from "../source.ts";
import type { SourceOptions } from "../source-kinds.ts";
import { type DatabaseAddress, type GlueApi, glueApi } from "./api.ts";
import { interleave } from "./interleave.ts";
import { assertNotFederated } from "./kinds.ts";
import { reportOtherCatalogs } from "./other-catalogs.ts";
import { tableOf } from "./table.ts";
import { entryInsteadOfTable } from "./view.ts";

/** The tables of a live Glue Data Catalog. Databases are walked side by side, so their tables come in no set order. */
export function glueSource(aws: Aws, { catalogId }: SourceOptions = {}): Source {
  return async function* (selection, context) {
    const api = glueApi(aws);

    function problem(subject: { database: string; name?: string }, error: unknown): SourceEntry {
      context.signal?.throwIfAborted();
      return entryInsteadOfTable(subject, error);
    }

    async function entryOf(address: DatabaseAddress, database: string, record: Table): Promise<SourceEntry> {
      try {
        return { kind: "table", table: (await resolve(api, address, database, record, context)).table };
      } catch (error) {
        return problem({ database, name: record.Name }, error);
      }
    }

    async function* walk(record: Database): AsyncGenerator<SourceEntry[]> {
      const database = record.Name ?? "";
      const address = follow({ CatalogId: catalogId, DatabaseName: database }, record.TargetDatabase);
      try {
        assertNotFederated(record.FederatedDatabase);
        for await (const page of api.tables(address)) {
          const selected = page.filter((table) => selection.table(database, table.Name ?? ""));
          yield Promise.all(selected.map((table) => entryOf(address, database, table)));
        }
      } catch (error) {
        yield [problem({ database }, record.TargetDatabase ? foundIn(linkTo(address), error) : error)];
      }
    }

    const listed = await api.databases(catalogId);
    // Whoever names a catalog, or some tables, wants no word of the others.
    const wantsAll = !catalogId?.includes(":") && selection.table("s3tablescatalog", "");
    const otherCatalogs = wantsAll ? reportOtherCatalogs(api, catalogId) : undefined;
    for (const { Name = "", CatalogId } of listed) context.onGlueDatabase?.(Name, CatalogId);
    const databases = listed.filter((database) => selection.database(database.Name ?? ""));
    for await (const entries of interleave(databases.map(walk), api.concurrency)) yield* entries;
    for (const problem of (await otherCatalogs?.()) ?? []) yield { kind: "problem", problem };
  };
}

/** One table by name, with the record that describes it: for a resource link, its target's. */
export async function getGlueTable(
  aws: Aws,
  { catalogId }: SourceOptions,
  database: string,
  table: string,
  context: DiscoveryContext,
): Promise<SourceTable & { readonly record: Table }> {
  const api = glueApi(aws);
  let address: DatabaseAddress = { CatalogId: catalogId, DatabaseName: database };
  try {
    const record = await api.table(address, table).catch(async (error) => {
      // Only now is it worth a call to see whether the database is a link.
      if (error?.code !== "not-found") throw error;
      const target = (await api.database(address).catch(() => undefined))?.TargetDatabase;
      if (!target) throw error;
      address = follow(address, target);
      return api.table(address, table);
    });
    // Glue takes names in any case, and keeps them in lower case.
    const spelling =
      record.DatabaseName && foldName(record.DatabaseName) === foldName(database) ? record.DatabaseName : database;
    const found = await resolve(api, address, spelling, record, context);
    return { ...found.table, record: found.record };
  } catch (error) {
    throw error instanceof IsViewError ? error : foundIn(`${database}.${table}`, error);
  }
}

async function resolve(
  api: GlueApi,
  home: DatabaseAddress,
  database: string,
  listed: Table,
  context: DiscoveryContext,
) {
  const name = listed.Name ?? "";
  const address = follow(home, listed.TargetTable);
  const target = listed.TargetTable?.Name ?? name;
  const record = listed.TargetTable
    ? await api.table(address, target).catch((error) => Promise.reject(foundIn(linkTo(address, target), error)))
    : listed;
  if (record.TargetTable) {
    throw new CatalogError("dead-link", `${linkTo(address, target)}, which is a link too; link to the table itself.`);
  }
  const table = await tableOf(
    record,
    { database, name },
    {
      locate: inS3,
      maxPartitions: context.maxFiles,
      partitions: (columns) => api.partitions(address, target, columns),
      async registryColumns(reference) {
        const { DataFormat, SchemaDefinition = "" } = await api.schemaVersion(address, reference);
        if (DataFormat === "AVRO") return avroColumns(SchemaDefinition);
        if (DataFormat === "JSON") return jsonSchemaColumns(SchemaDefinition);
        throw new UnsupportedError("no-columns", `its columns are in a ${DataFormat} schema; declare them in Glue.`);
      },
    },
  );
  return { table, record };
}

function follow(home: DatabaseAddress, target: Partial<DatabaseAddress> = {}): DatabaseAddress {
  const { CatalogId = home.CatalogId, DatabaseName = home.DatabaseName, Region = home.Region } = target;
  return { CatalogId, DatabaseName, Region };
}

function linkTo({ CatalogId, DatabaseName, Region }: DatabaseAddress, table?: string): string {
  const target = table ? `${DatabaseName}.${table}` : DatabaseName;
  return `it links to ${target}${CatalogId ? ` in catalog ${CatalogId}` : ""}${Region ? ` (${Region})` : ""}`;
}

/** A path in a remote catalog is one on its writer's machine. It must never lead to our own files. */
function inS3(location: string): string {
  if (/^\s*s3[an]?:\/\//i.test(location)) return normaliseLocation(location);
  // The location itself stays out of the message, since a JDBC URL can hold a password.
  throw new UnsupportedError("not-s3", "its location is not in S3; query it at its source, or move it to S3.");
}
