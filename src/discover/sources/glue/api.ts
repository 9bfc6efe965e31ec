import type { Catalog, Database, GlueClient, Partition, SchemaReference, Segment, Table } from "@aws-sdk/client-glue";
import pLimit from "p-limit";
import { type Aws, DEFAULT_CONCURRENCY } from "../../../storage/aws/clients.ts";
import { explainAwsError } from "../../../storage/aws/errors.ts";
import type { Answer, Call } from "../../../storage/aws/shortcut.ts";
import { interleave } from "./interleave.ts";

/** A database in some account and region. Without them, in the caller's. */
export interface DatabaseAddress {
  readonly CatalogId?: string | undefined;
  readonly DatabaseName: string;
  readonly Region?: string | undefined;
}

/** Glue's maxima. */
const TABLES_A_PAGE = 100;
const PARTITIONS_A_PAGE = 1000;
const SEGMENTS = 10;

/** Short pages with a token are common, so a table is taken for large only after this many of them. */
const SHORT_PAGES = 4;

type Sdk = typeof import("@aws-sdk/client-glue");
type Request = readonly [action: string, resource: string, region?: string];

/** An answer as the SDK would give it. One with a null, which the SDK leaves out, or with no JSON, is left to the SDK. */
async function plainJson<Output>({ whole }: Answer): Promise<Output | undefined> {
  const json = (await whole()).toString();
  if (!json.startsWith("{") || /(?<!\\)":\s*null|[[,]\s*null/.test(json)) return undefined;
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

export type GlueApi = ReturnType<typeof glueApi>;

/** The Glue calls that we make: bounded, paged to the end, and with errors that say what to do. */
export function glueApi(aws: Aws) {
  const limit = pLimit(aws.options.concurrency ?? DEFAULT_CONCURRENCY);
  const options = { abortSignal: aws.signal };
  let loaded: Promise<Sdk> | undefined;

  async function call<T>([action, resource, region]: Request, send: (client: GlueClient, sdk: Sdk) => Promise<T>) {
    try {
      loaded ??= import("@aws-sdk/client-glue");
      const [client, sdk] = await Promise.all([aws.glue(region), loaded]);
      return await limit(() => send(client, sdk));
    } catch (error) {
      aws.signal.throwIfAborted();
      throw explainAwsError(error, { action: `glue:${action}`, resource });
    }
  }

  /** A page may be short or empty. Only a missing token ends the list. */
  async function* pages<Page extends { NextToken?: string | undefined }>(
    request: Request,
    send: (client: GlueClient, sdk: Sdk, NextToken: string | undefined) => Promise<Page>,
  ): AsyncGenerator<Page> {
    let token: string | undefined;
    do {
      const page = await call(request, (client, sdk) => send(client, sdk, token));
      yield page;
      token = page.NextToken;
    } while (token);
  }

  /** For the calls that every build makes. Their times stay numbers, and we read none. */
  function often<Output>(client: GlueClient, action: string, input: object, bySdk: Call<Output>["bySdk"]) {
    const changes = { headers: { "x-amz-target": `AWSGlue.${action}` }, body: JSON.stringify(input) };
    return aws.call<Output>(client, { route: "glue", changes, read: plainJson, bySdk });
  }

  function partitionPages(database: DatabaseAddress, TableName: string, columns: boolean, Segment?: Segment) {
    const { Region, ...address } = database;
    const input = { TableName, Segment, MaxResults: PARTITIONS_A_PAGE, ExcludeColumnSchema: !columns, ...address };
    return pages(["GetPartitions", `table ${address.DatabaseName}.${TableName}`, Region], (client, sdk, NextToken) => {
      const page = { NextToken, ...input };
      return often(client, "GetPartitions", page, (watched) =>
        client.send(watched(new sdk.GetPartitionsCommand(page)), options),
      );
    });
  }

  return {
    concurrency: limit.concurrency,

    /** Every catalog below an account's default one. */
    async catalogs(ParentCatalogId: string | undefined): Promise<Catalog[]> {
      const found: Catalog[] = [];
      const answers = pages(["GetCatalogs", "the catalog"], (client, sdk, NextToken) =>
        client.send(new sdk.GetCatalogsCommand({ ParentCatalogId, Recursive: true, NextToken }), options),
      );
      for await (const page of answers) found.push(...(page.CatalogList ?? []));
      return found;
    },

    async databases(CatalogId: string | undefined): Promise<Database[]> {
      const found: Database[] = [];
      const answers = pages(
        ["GetDatabases", CatalogId ? `catalog ${CatalogId}` : "the catalog"],
        (client, sdk, NextToken) => {
          const page = { CatalogId, MaxResults: TABLES_A_PAGE, NextToken };
          return often(client, "GetDatabases", page, (watched) =>
            client.send(watched(new sdk.GetDatabasesCommand(page)), options),
          );
        },
      );
      for await (const page of answers) found.push(...(page.DatabaseList ?? []));
      return found;
    },

    async database({ Region, CatalogId, DatabaseName }: DatabaseAddress): Promise<Database | undefined> {
      const answer = await call(["GetDatabase", `database ${DatabaseName}`, Region], (client, sdk) =>
        client.send(new sdk.GetDatabaseCommand({ CatalogId, Name: DatabaseName }), options),
      );
      return answer.Database;
    },

    async *tables({ Region, ...address }: DatabaseAddress): AsyncGenerator<Table[]> {
      const answers = pages(["GetTables", `database ${address.DatabaseName}`, Region], (client, sdk, NextToken) => {
        const page = { ...address, MaxResults: TABLES_A_PAGE, NextToken };
        return often(client, "GetTables", page, (watched) =>
          client.send(watched(new sdk.GetTablesCommand(page)), options),
        );
      });
      for await (const page of answers) yield page.TableList ?? [];
    },

    async table({ Region, ...address }: DatabaseAddress, Name: string): Promise<Table> {
      const answer = await call(["GetTable", `table ${address.DatabaseName}.${Name}`, Region], (client, sdk) =>
        client.send(new sdk.GetTableCommand({ ...address, Name }), options),
      );
      return answer.Table ?? { Name };
    },

    /** A small table costs one call. A large one starts again in parallel segments, so partitions may come twice. */
    async *partitions(address: DatabaseAddress, table: string, columns: boolean): AsyncGenerator<Partition[]> {
      let [count, calls] = [0, 0];
      for await (const { Partitions = [], NextToken } of partitionPages(address, table, columns)) {
        yield Partitions;
        if (!NextToken) return;
        count += Partitions.length;
        if (count >= PARTITIONS_A_PAGE || ++calls === SHORT_PAGES) break;
      }
      const segments = Array.from({ length: SEGMENTS }, (_, SegmentNumber) =>
        partitionPages(address, table, columns, { SegmentNumber, TotalSegments: SEGMENTS }),
      );
      for await (const page of interleave(segments, SEGMENTS)) yield page.Partitions ?? [];
    },

    schemaVersion({ Region }: DatabaseAddress, { SchemaVersionId, SchemaId, SchemaVersionNumber }: SchemaReference) {
      const number = SchemaVersionNumber ? { VersionNumber: SchemaVersionNumber } : { LatestVersion: true };
      const input = SchemaVersionId ? { SchemaVersionId } : { SchemaId, SchemaVersionNumber: number };
      const schema = `schema ${SchemaId?.SchemaName ?? SchemaId?.SchemaArn ?? SchemaVersionId}`;
      return call(["GetSchemaVersion", schema, Region], (client, sdk) =>
        client.send(new sdk.GetSchemaVersionCommand(input), options),
      );
    },
  };
}
