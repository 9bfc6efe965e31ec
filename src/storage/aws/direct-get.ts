// For a small object, the SDK's middleware costs more time than the request itself. Once one GET has gone through it and
// shown the bucket's address, later ones use only the client's signer and connections. Any that does not succeed at once
// is left to the SDK, with its retries and its errors.
import type { Readable } from "node:stream";
import type { S3Client } from "@aws-sdk/client-s3";

/** The parts of the SDK's own request that we repeat. */
export interface SentRequest {
  readonly protocol: string;
  readonly hostname: string;
  readonly port?: number;
  readonly path: string;
  readonly headers: Readonly<Record<string, string>>;
}

export interface ObjectBody {
  readonly body: Readable;
  readonly size: number | undefined;
  readonly etag: string | undefined;
}

/** Gives the object with this key, or nothing where S3 answers otherwise. */
export type DirectGet = (key: string) => Promise<ObjectBody | undefined>;

const REPEATED_HEADERS = ["host", "user-agent", "x-amz-request-payer"];
/** The SHA-256 of no bytes, which the signer would otherwise work out each time. */
const EMPTY_BODY = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

/** As SigV4 spells a key in a path. */
const encodeKey = (key: string) =>
  encodeURIComponent(key)
    .replace(/[!'()*]/g, (found) => `%${found.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll("%2F", "/");

/** `sent` is the request by which `client` got `sentKey`. */
export async function directGet(
  client: S3Client,
  sent: SentRequest,
  sentKey: string,
  abortSignal: AbortSignal,
): Promise<DirectGet> {
  const { protocol, hostname, port, path } = sent;
  let isUsable = path.endsWith(encodeKey(sentKey));
  const root = path.slice(0, -encodeKey(sentKey).length);
  const repeated = Object.entries(sent.headers).filter(([header]) => REPEATED_HEADERS.includes(header));
  const headers = { ...Object.fromEntries(repeated), "x-amz-content-sha256": EMPTY_BODY };
  const { config } = client;
  const signer = await config.signer();

  return async (key) => {
    if (!isUsable) return undefined;
    const request = { method: "GET", protocol, hostname, port, path: root + encodeKey(key), query: {}, headers };
    const signed = await signer.sign(request, { signingDate: new Date(Date.now() + config.systemClockOffset) });
    const { response } = await config.requestHandler.handle(signed, { abortSignal });
    const { statusCode, body, headers: answered } = response;
    if (statusCode === 200) return { body, size: Number(answered["content-length"]), etag: answered.etag };
    body.destroy();
    // In case it is our shortcut that S3 refuses, no object is asked for twice again.
    if (statusCode === 400 || statusCode === 403) isUsable = false;
    return undefined;
  };
}
