import { resolve, sep } from "node:path";
import { UnsupportedError } from "./errors.ts";

export const S3 = "s3://";

export function isS3(path: string): boolean {
  return path.startsWith(S3);
}

export function splitS3(path: string): { bucket: string; key: string } {
  const [bucket = ""] = path.slice(S3.length).split("/", 1);
  return { bucket, key: path.slice(S3.length + bucket.length + 1) };
}

/** Hadoop's `s3a://KEY:SECRET@bucket/`, where the secret may hold slashes. No bucket's name has a colon. */
export function holdsAwsKeys(location: string): boolean {
  return /^\s*s3[an]?:\/\/[^/:]*:[^@]*@/i.test(location);
}

/** With a last slash, so that `orders` never matches `orders_old/`. */
export function asFolder(location: string): string {
  return location.endsWith("/") ? location : `${location}/`;
}

/** Up to and including the last slash. */
export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/") + 1);
}

/**
 * `s3://bucket/key` or an absolute local path. Repeated slashes collapse, as in Athena. A last slash is kept, and
 * nothing is percent-decoded: Hive's `%3A` is part of the key.
 */
export function normaliseLocation(text: string, baseFolder = "."): string {
  // Messages are stored in the catalog, so they repeat no location that may hold a password.
  const refuse = (fault: string) => new UnsupportedError("unsupported-location", `The location ${fault}.`);
  if (holdsAwsKeys(text)) throw refuse("holds AWS keys; take them out, leaving s3://bucket/key");
  const [, scheme, rest = ""] = /^(?:\s*([a-z][a-z0-9+.-]+):)?(.*)$/is.exec(text) ?? [];
  if (/^s3[an]?$/i.test(scheme ?? "") && /^\/\/[^/]/.test(rest)) return S3 + rest.slice(2).replace(/\/{2,}/g, "/");
  if (rest === "" || (scheme !== undefined && scheme.toLowerCase() !== "file")) {
    throw refuse(`${JSON.stringify(text.replace(/:.+/s, ":..."))} is neither s3://bucket/key nor a local path`);
  }
  const path = resolve(baseFolder, rest).replaceAll(sep, "/");
  return rest.endsWith("/") ? asFolder(path) : path;
}
