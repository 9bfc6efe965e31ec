// Moves whole files between this machine and a bucket or another local folder, without holding one in memory.
import { constants, createReadStream, createWriteStream, writeFileSync } from "node:fs";
import { copyFile, open, rename, rm } from "node:fs/promises";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { S3Client } from "@aws-sdk/client-s3";
import { CatalogError, messageOf } from "../model/errors.ts";
import { isS3, splitS3 } from "../model/location.ts";
import type { Aws } from "./aws/clients.ts";
import { explainAwsError } from "./aws/errors.ts";
import { wholeBody } from "./aws/shortcut.ts";
import type { Store } from "./store.ts";

export interface Transfer {
  /** Writes the object to a local file. For one in S3, gives the ETag of the version that it got. */
  download(path: string, file: string): Promise<string | undefined>;
  /** Stores a local file durably under a new path. The local file may be gone afterwards. */
  upload(file: string, path: string): Promise<void>;
  remove(path: string): Promise<void>;
}

/** Up to this size, one synchronous write is several times cheaper than a stream. */
const SMALL_OBJECT_BYTES = 256 * 1024;

const localTransfer: Transfer = {
  async download(path, file) {
    await copyFile(path, file, constants.COPYFILE_FICLONE).catch((cause) => {
      const message = `Cannot copy ${path} (${messageOf(cause)}). Check the path, its permissions and the free space.`;
      throw new CatalogError("unreadable", message, { cause });
    });
    return undefined;
  },
  async upload(file, path) {
    await rename(file, path).catch((error) => {
      if (error.code !== "EXDEV") throw error;
      return copyFile(file, path);
    });
    const handle = await open(path, process.platform === "win32" ? "r+" : "r");
    await handle.sync().finally(() => handle.close());
  },
  remove: (path) => rm(path, { force: true }),
};

type Sdk = typeof import("@aws-sdk/client-s3");
type Target = { Bucket: string; Key: string; RequestPayer: "requester" | undefined };

async function save(body: Readable, size: number | undefined, file: string): Promise<void> {
  if (size !== undefined && size <= SMALL_OBJECT_BYTES) writeFileSync(file, await wholeBody(body));
  else await pipeline(body, createWriteStream(file));
}

function s3Transfer(aws: Aws, store: Store): Transfer {
  const sending = { abortSignal: aws.signal };
  const clients = new Map<string, Promise<S3Client>>();
  let sdk: Promise<Sdk> | undefined;

  async function send<T>(
    action: string,
    path: string,
    request: (client: S3Client, to: Target, sdk: Sdk) => Promise<T>,
  ) {
    const { bucket: Bucket, key: Key } = splitS3(path);
    const client = clients.get(Bucket) ?? store.bucketOf(path).then((found) => aws.s3(found?.region));
    clients.set(Bucket, client);
    sdk ??= import("@aws-sdk/client-s3");
    const RequestPayer = aws.options.requesterPays ? "requester" : undefined;
    try {
      return await request(await client, { Bucket, Key, RequestPayer }, await sdk);
    } catch (error) {
      // A full disk is no fault of S3's.
      throw Object(error).code === "ENOSPC" ? error : explainAwsError(error, { action, resource: path });
    }
  }

  function download(path: string, file: string): Promise<{ etag: string | undefined }> {
    return send("s3:GetObject", path, (client, target, { GetObjectCommand }) =>
      aws.call(client, {
        route: `get ${target.Bucket}`,
        changes: { key: target.Key },
        async read({ headers, body }) {
          await save(body, Number(headers["content-length"]), file);
          return { etag: headers.etag };
        },
        async bySdk(watched) {
          const command = new GetObjectCommand(target);
          // Read inside the SDK's retry loop, so that a body that stalls or breaks off is fetched again.
          command.middlewareStack.add(
            (next) => async (args) => {
              const result = await next(args);
              await save(result.output.Body as Readable, result.output.ContentLength, file);
              return result;
            },
            { step: "finalizeRequest", priority: "low" },
          );
          return { etag: (await client.send(watched(command), sending)).ETag };
        },
      }),
    );
  }

  return {
    download: async (path, file) => (await download(path, file)).etag,
    upload: (file, path) =>
      send("s3:PutObject", path, async (client, target) => {
        const { Upload } = await import("@aws-sdk/lib-storage");
        const upload = new Upload({ client, params: { ...target, Body: createReadStream(file) } });
        const abort = () => void upload.abort();
        aws.signal.addEventListener("abort", abort);
        await upload.done().finally(() => aws.signal.removeEventListener("abort", abort));
      }),
    remove: (path) =>
      send("s3:DeleteObject", path, async (client, target, { DeleteObjectCommand }) => {
        await client.send(new DeleteObjectCommand(target), sending);
      }),
  };
}

/** S3 and local folders behind one interface. Callers bound how much they ask for at once. */
export function createTransfer(aws: Aws, store: Store): Transfer {
  const s3 = s3Transfer(aws, store);
  const transferOf = (path: string) => (isS3(path) ? s3 : localTransfer);
  return {
    download: (path, file) => transferOf(path).download(path, file),
    upload: (file, path) => transferOf(path).upload(file, path),
    remove: (path) => transferOf(path).remove(path),
  };
}
