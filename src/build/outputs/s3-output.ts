import { createHash } from "node:crypto";
import { createReadStream, lstatSync, mkdirSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { HeadObjectCommand } from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import type { Session } from "../../discover/session.ts";
import { CatalogError, UsageError } from "../../model/errors.ts";
import { splitS3 } from "../../model/location.ts";
import { explainAwsError } from "../../storage/aws/errors.ts";
import { objectAt } from "../../storage/scan/list-objects.ts";
import { lockedWorkspace, type Output, temporaryWorkspace } from "./output.ts";
import { OutputTakenError, type RunKind } from "./turns.ts";

/** S3's answers to a conditional write that another writer got ahead of. */
const CONFLICTS = ["PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey"];

/** The object's metadata says under this name what kind of run uploaded it. */
const RUN_METADATA = "glue-duckdb-run";

/** Runs on one machine exclude each other by a lock. Between machines, the upload is conditional on the old ETag. */
export async function openS3Output(
  out: string,
  session: Session,
  dryRun = false,
  run: RunKind = "build",
): Promise<Output> {
  if (!/^s3:\/\/[^/]+\/.*[^/]$/.test(out)) {
    throw new UsageError(`--out takes a local path or s3://bucket/key with a file's name, not ${out}.`);
  }
  const { aws } = session;
  const { store } = session.context();
  const { bucket: Bucket, key: Key } = splitS3(out);
  const { endpoint } = await aws.settings("s3");
  const id = createHash("sha256").update(`${endpoint} ${out}`).digest("hex").slice(0, 32);
  const workspace = dryRun ? temporaryWorkspace() : await lockedWorkspace(join(privateFolder(), id), { out, run });
  const download = join(workspace.folder, "download");
  let etag: string | undefined;
  try {
    etag = (await objectAt(out, store))?.etag;
    if (etag !== undefined) await writeFile(download, await store.read(out));
  } catch (error) {
    workspace.close();
    throw error;
  }

  async function publish(staged: string): Promise<void> {
    const client = await aws.s3((await store.bucketOf(out))?.region);
    const target = { Bucket, Key, RequestPayer: aws.options.requesterPays ? ("requester" as const) : undefined };
    const upload = new Upload({
      client,
      params: {
        ...target,
        Body: createReadStream(staged),
        Metadata: { [RUN_METADATA]: run },
        ...(etag === undefined ? { IfNoneMatch: "*" } : { IfMatch: etag }),
      },
    });
    aws.signal.addEventListener("abort", () => void upload.abort());
    try {
      await upload.done();
    } catch (error) {
      if (!CONFLICTS.includes((error as Error).name)) {
        throw explainAwsError(error, { action: "s3:PutObject", resource: out });
      }
      // Where only the answer to our upload was lost, the SDK's retry conflicts with that very upload.
      const current = await store.read(out).catch(() => undefined);
      if (current && (await readFile(staged)).equals(current)) return;
      const winner = await client
        .send(new HeadObjectCommand(target), { abortSignal: aws.signal })
        .catch(() => undefined);
      const by = winner?.Metadata?.[RUN_METADATA] === "refresh" ? "refresh" : undefined;
      throw new OutputTakenError("output-changed", out, by);
    }
  }

  const existing = etag === undefined ? undefined : { path: download, logs: [] };
  return { ...workspace, label: out, location: out, fileName: posix.basename(Key), existing, publish };
}

/** Its name is fixed, so that runs find each other's locks and leftovers. Anyone could have made it first. */
function privateFolder(): string {
  const user = process.getuid?.();
  const folder = join(tmpdir(), `glue-duckdb-uploads-${user ?? ""}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (user === undefined || lstatSync(folder).uid === user) return folder;
  throw new CatalogError(
    "bad-output",
    `${folder} belongs to another user; remove it, or set TMPDIR to another folder.`,
  );
}
