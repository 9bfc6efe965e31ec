// AWS Signature Version 4, for shortcut.ts. The SDK's signer takes several times as long, mostly to find its cached key.
import { createHmac, hash } from "node:crypto";

export interface Signable {
  readonly method: string;
  /** Encoded, as it is sent. */
  readonly path: string;
  readonly query: Readonly<Record<string, string>>;
  /** By names in lower case, with `x-amz-date` and `x-amz-content-sha256`. All are signed. */
  readonly headers: Readonly<Record<string, string>>;
}

export interface SigningKeys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
}

const ALGORITHM = "AWS4-HMAC-SHA256";

export const encodeForAws = (text: string) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (found) => `%${found.charCodeAt(0).toString(16).toUpperCase()}`);

const hmac = (key: string | Buffer, text: string) => createHmac("sha256", key).update(text).digest();

/** Gives a function that makes the `authorization` header of a request to this service. */
export function signerFor(region: string, service: string): (request: Signable, keys: SigningKeys) => string {
  let derived: { scope: string; secret: string; key: string | Buffer } | undefined;

  return ({ method, path, query, headers }, { accessKeyId, secretAccessKey: secret }) => {
    const time = headers["x-amz-date"] as string;
    const scope = `${time.slice(0, "yyyymmdd".length)}/${region}/${service}/aws4_request`;
    if (derived?.scope !== scope || derived.secret !== secret) {
      derived = { scope, secret, key: scope.split("/").reduce<string | Buffer>(hmac, `AWS4${secret}`) };
    }
    const names = Object.keys(headers).sort();
    const parameters = Object.keys(query).sort();
    const canonical = [
      method,
      path,
      parameters.map((name) => `${name}=${encodeForAws(query[name] as string)}`).join("&"),
      names.map((name) => `${name}:${headers[name]}\n`).join(""),
      names.join(";"),
      headers["x-amz-content-sha256"],
    ].join("\n");
    const signature = hmac(derived.key, `${ALGORITHM}\n${time}\n${scope}\n${hash("sha256", canonical)}`);
    return `${ALGORITHM} Credential=${accessKeyId}/${scope}, SignedHeaders=${names.join(";")}, Signature=${signature.toString("hex")}`;
  };
}
