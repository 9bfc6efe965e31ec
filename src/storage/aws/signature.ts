// AWS Signature Version 4, for the requests of shortcut.ts. The SDK's signer gives the same headers, but takes as much CPU
// as sending the request does.
import { createHmac, hash } from "node:crypto";

const ALGORITHM = "AWS4-HMAC-SHA256";
/** Proxies may change these. */
const UNSIGNED_HEADERS = ["user-agent", "x-amzn-trace-id"];
const HASH_OF_NOTHING = hash("sha256", "");

interface Keys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string | undefined;
}

export interface Signable {
  readonly method: string;
  /** Encoded already. */
  readonly path: string;
  /** From `queryString`. */
  readonly query: string;
  /** With names in lower case. The signature's own are added to them. */
  readonly headers: Record<string, string>;
  readonly body?: string | undefined;
}

/** As a signature spells a part of a URL. */
export function encodePart(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (found) => `%${found.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** For names that need no encoding. */
export function queryString(query: Readonly<Record<string, string>>): string {
  const pairs = Object.keys(query)
    .sort()
    .map((name) => `${name}=${encodePart(query[name] as string)}`);
  return pairs.join("&");
}

const hmac = (key: string | Buffer, text: string) => createHmac("sha256", key).update(text);

/** Gives a function that signs requests to one service in one region. */
export function requestSigner(region: string, service: string): (request: Signable, keys: Keys, now: number) => void {
  let derived: { secret: string; day: string; key: string | Buffer } | undefined;

  function keyFor(secret: string, day: string): string | Buffer {
    if (derived?.secret === secret && derived.day === day) return derived.key;
    let key: string | Buffer = `AWS4${secret}`;
    for (const part of [day, region, service, "aws4_request"]) key = hmac(key, part).digest();
    derived = { secret, day, key };
    return key;
  }

  return ({ method, path, query, headers, body }, keys, now) => {
    const time = new Date(now).toISOString().replace(/[-:]|\.\d+/g, "");
    const day = time.slice(0, time.indexOf("T"));
    const bodyHash = body ? hash("sha256", body) : HASH_OF_NOTHING;
    headers["x-amz-content-sha256"] = bodyHash;
    headers["x-amz-date"] = time;
    if (keys.sessionToken) headers["x-amz-security-token"] = keys.sessionToken;

    const names = Object.keys(headers)
      .filter((name) => !UNSIGNED_HEADERS.includes(name))
      .sort();
    const lines = names.map((name) => `${name}:${headers[name]?.trim()}\n`).join("");
    const signed = names.join(";");
    const requestHash = hash("sha256", `${method}\n${path}\n${query}\n${lines}\n${signed}\n${bodyHash}`);
    const scope = `${day}/${region}/${service}/aws4_request`;
    const signature = hmac(keyFor(keys.secretAccessKey, day), `${ALGORITHM}\n${time}\n${scope}\n${requestHash}`);
    headers.authorization = `${ALGORITHM} Credential=${keys.accessKeyId}/${scope}, SignedHeaders=${signed}, Signature=${signature.digest("hex")}`;
  };
}
