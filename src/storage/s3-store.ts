import type { S3Client } from "@aws-sdk/client-s3";
import pLimit from "p-limit";
import { CatalogError, UnsupportedError } from "../model/errors.ts";
import { splitS3 } from "../model/location.ts";
import { comparePaths } from "../model/path-order.ts";
import { type Bucket, USUAL_DOMAIN } from "../model/snapshot.ts";
import { type Aws, DEFAULT_CONCURRENCY } from "./aws/clients.ts";
import { type AwsCall, explainAwsError } from "./aws/errors.ts";
import { type Listing, listingOfOutput, listingOfUsualXml } from "./s3-listing.ts";
import type { ListPage, ListRequest, Store } from "./store.ts";

type Sdk = typeof import("@aws-sdk/client-s3");

/** With `chainOnly`, starting after a path means reading up to it, so a caller should only follow `next`. */
export interface S3Page extends ListPage {
  readonly chainOnly?: boolean;
}

/** Which page of a listing to ask for. */
interface PageChoice {
  readonly ContinuationToken?: string;
  readonly StartAfter?: string;
  readonly MaxKeys?: number;
}

/** The query string that the SDK makes of the same request. */
function listQuery(prefix: string, shallow: boolean | undefined, page: PageChoice): Record<string, string> {
  const query: Record<string, string> = { "list-type": "2", "encoding-type": "url", prefix };
  if (shallow) query.delimiter = "/";
  if (page.ContinuationToken) query["continuation-token"] = page.ContinuationToken;
  if (page.StartAfter) query["start-after"] = page.StartAfter;
  if (page.MaxKeys) query["max-keys"] = String(page.MaxKeys);
  return query;
}

/**
 * MinIO can lose keys after a `StartAfter`: from within `a/` it spends the page on the earlier `a-b/`, and then says
 * that the listing is complete. A proxy may replace its `Server` header, but its tokens name it too.
 */
function isMinio(server = "", token = ""): boolean {
  return /minio/i.test(server) || Buffer.from(token, "base64").includes("[minio_cache");
}

/** From the SDK's table of partitions. The bucket records it, so that writing SQL need not load the SDK. */
export async function domainOf(region: string): Promise<Pick<Bucket, "domain">> {
  const { dnsSuffix } = (await import("./aws/sdk-core.ts")).partition(region);
  return dnsSuffix === USUAL_DOMAIN ? {} : { domain: dnsSuffix };
}

/** The region that a refusal says the bucket is in. */
function regionNamedBy(error: unknown): string | undefined {
  const { $response, Region } = Object(error) as { $response?: { headers?: Record<string, string> }; Region?: string };
  return $response?.headers?.["x-amz-bucket-region"] ?? Region;
}

export function s3Store(aws: Aws): Store {
  const limit = pLimit(aws.options.concurrency ?? DEFAULT_CONCURRENCY);
  const RequestPayer = aws.options.requesterPays ? "requester" : undefined;
  const sending = { abortSignal: aws.signal };
  /** Of the buckets that have answered. */
  const regions = new Map<string, string>();
  let sdk: Promise<Sdk> | undefined;
  let chainOnly = false;

  /** Sends to the bucket's own region, which is learnt from the first refusal and remembered. */
  async function send<T>(call: AwsCall, request: (client: S3Client, sdk: Sdk) => Promise<T>): Promise<T> {
    const { bucket } = splitS3(call.resource);
    if (bucket.endsWith("--x-s3")) {
      throw new UnsupportedError(
        "directory-bucket",
        `${bucket} is an S3 Express directory bucket, which lists in no order. Use a general purpose bucket.`,
      );
    }
    async function sendTo(wanted: string | undefined, mayMove: boolean): Promise<T> {
      aws.signal.throwIfAborted();
      sdk ??= import("@aws-sdk/client-s3");
      const client = await aws.s3(wanted);
      const region = wanted ?? (await client.config.region());
      try {
        const result = await request(client, await sdk);
        regions.set(bucket, region);
        return result;
      } catch (error) {
        const named = regionNamedBy(error);
        if (mayMove && named && named !== region) return sendTo(named, false);
        throw error;
      }
    }
    try {
      return await limit(() => sendTo(regions.get(bucket), true));
    } catch (error) {
      throw explainAwsError(error, call);
    }
  }

  async function fetchPage(request: ListRequest, page: PageChoice): Promise<Listing> {
    const { bucket, key } = splitS3(request.prefix);
    let server: string | undefined;
    const listing = await send({ action: "s3:ListBucket", resource: request.prefix }, (client, sdk) =>
      aws.call(client, {
        route: `list ${bucket}`,
        changes: { query: listQuery(key, request.shallow, page) },
        async read({ headers, whole }) {
          server = headers.server;
          return listingOfUsualXml((await whole()).toString("latin1"), bucket);
        },
        async bySdk(watched) {
          const command = new sdk.ListObjectsV2Command({
            Bucket: bucket,
            Prefix: key,
            Delimiter: request.shallow ? "/" : undefined,
            // XML cannot carry most control characters, and turns a carriage return into a line feed.
            EncodingType: "url",
            OptionalObjectAttributes: ["RestoreStatus"],
            RequestPayer,
            ...page,
          });
          command.middlewareStack.add((next) => async (args) => {
            const result = await next(args);
            server = (result.response as { headers: Record<string, string> }).headers.server;
            return result;
          });
          return listingOfOutput(await client.send(watched(command), sending), bucket);
        },
      }),
    );
    const { isTruncated, token } = listing;
    if (isTruncated === undefined || (isTruncated && !token)) {
      throw new CatalogError(
        "invalid-listing",
        `The answer for ${request.prefix} is not a whole S3 listing. Check the endpoint URL and any proxy.`,
      );
    }
    chainOnly ||= isMinio(server, token);
    return listing;
  }

  /** Made apart from `list`, so that it keeps no page alive. */
  const continuing = (request: ListRequest, token: string) => () => list(request, token);

  async function list(request: ListRequest, ContinuationToken?: string): Promise<S3Page> {
    const { after = "" } = request;
    const StartAfter = (!ContinuationToken && !chainOnly && after && splitS3(after).key) || undefined;
    const { objects, folders, isTruncated, token } = await fetchPage(request, { ContinuationToken, StartAfter });
    const next = isTruncated && token ? continuing(request, token) : undefined;
    if (!chainOnly) return { objects, folders, next };
    if (StartAfter) return list(request);
    const ahead = (path: string) => comparePaths(path, after) > 0;
    return { objects: objects.filter(({ path }) => ahead(path)), folders: folders.filter(ahead), next, chainOnly };
  }

  return {
    list: (request) => list(request),

    async read(path, range) {
      let bytes: Uint8Array = new Uint8Array();
      if (range && range.end <= range.start) return bytes;
      const { bucket: Bucket, key: Key } = splitS3(path);
      const Range = range && `bytes=${range.start}-${range.end - 1}`;
      await send({ action: "s3:GetObject", resource: path }, (client, sdk) => {
        const command = new sdk.GetObjectCommand({ Bucket, Key, Range, RequestPayer });
        // Read inside the SDK's retry loop, so that a body that stalls or breaks off is fetched again.
        command.middlewareStack.add(
          (next) => async (args) => {
            const result = await next(args);
            bytes = (await result.output.Body?.transformToByteArray()) ?? bytes;
            return result;
          },
          { step: "finalizeRequest", priority: "low" },
        );
        return client.send(command, sending);
      });
      return bytes;
    },

    async bucketOf(path, formerRegion) {
      const { bucket: name } = splitS3(path);
      if (!regions.has(name) && !formerRegion) await fetchPage({ prefix: path }, { MaxKeys: 1 });
      const { endpoint } = await aws.settings("s3");
      const region = regions.get(name) ?? (formerRegion as string);
      return {
        name,
        region,
        ...(endpoint ? { endpoint } : await domainOf(region)),
        ...(RequestPayer && { requesterPays: true }),
      };
    },
  };
}
