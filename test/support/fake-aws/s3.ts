import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { generatedKeys, storedKeys, storedObject, toBytes } from "./bucket.ts";
import { AwsError, errorOf } from "./faults.ts";
import { escapeXml, listObjects, xmlReply } from "./list-objects.ts";
import { DEFAULT_REGION } from "./settings.ts";

function operationOf(method, key, query) {
  if (!key) {
    if (method === "GET") return "location" in query ? "GetBucketLocation" : "ListObjectsV2";
    return { HEAD: "HeadBucket", PUT: "CreateBucket" }[method];
  }
  if ("uploads" in query) return "CreateMultipartUpload";
  if (query.uploadId)
    return { PUT: "UploadPart", POST: "CompleteMultipartUpload", DELETE: "AbortMultipartUpload" }[method];
  return { GET: "GetObject", HEAD: "HeadObject", PUT: "PutObject", DELETE: "DeleteObject" }[method];
}

/** Describes a path-style S3 request. */
export function parseS3Request({ method, url }) {
  const [, bucket, path, search] = /^\/([^/?]*)\/?([^?]*)\??(.*)$/s.exec(url);
  const key = decodeURIComponent(path);
  const query = Object.fromEntries(new URLSearchParams(search));
  const operation = operationOf(method, key, query) ?? method;
  return { service: "s3", operation, bucket, key, query, prefix: key ? undefined : (query.prefix ?? "") };
}

/** The SDK frames a streamed body, so that it can send a checksum after it. */
function payload(body, headers) {
  const isFramed = headers["content-encoding"]?.includes("aws-chunked") || headers["x-amz-decoded-content-length"];
  if (!isFramed) return body;
  const chunks = [];
  for (let at = 0; ; ) {
    const start = body.indexOf("\r\n", at) + 2;
    const length = Number.parseInt(body.toString("latin1", at, start), 16);
    if (!length) return Buffer.concat(chunks);
    chunks.push(body.subarray(start, start + length));
    at = start + length + 2;
  }
}

function checkConditions(object, headers) {
  const changed = headers["if-match"] && headers["if-match"] !== object?.etag;
  if (changed || (headers["if-none-match"] === "*" && object)) {
    throw new AwsError("PreconditionFailed", "At least one of the pre-conditions you specified did not hold", 412);
  }
}

function readObject(keys, { key, operation, headers }) {
  const object = keys.get(toBytes(key));
  if (!object) throw new AwsError("NoSuchKey", "The specified key does not exist.", 404);
  checkConditions(object, headers);
  const { body, etag, modified, storageClass, restored } = object;
  if (operation === "GetObject" && ["GLACIER", "DEEP_ARCHIVE"].includes(storageClass) && restored !== true) {
    throw new AwsError("InvalidObjectState", "The operation is not valid for the object's storage class", 403);
  }
  const described = { etag, "last-modified": modified.toUTCString(), "accept-ranges": "bytes", ...object.metadata };
  const [range, first, last] = /^bytes=(\d*)-(\d*)$/.exec(headers.range ?? "") ?? [];
  if (!range) return { headers: described, body };

  const start = first ? Number(first) : Math.max(0, body.length - Number(last));
  const end = first && last ? Math.min(Number(last) + 1, body.length) : body.length;
  if (start >= body.length) throw new AwsError("InvalidRange", "The requested range is not satisfiable", 416);
  described["content-range"] = `bytes ${start}-${end - 1}/${body.length}`;
  return { status: 206, headers: described, body: body.subarray(start, end) };
}

function writeObject(keys, { key, headers }, body) {
  checkConditions(keys.get(toBytes(key)), headers);
  const metadata = Object.fromEntries(Object.entries(headers).filter(([name]) => name.startsWith("x-amz-meta-")));
  const object = { ...storedObject(body), metadata };
  keys.set(toBytes(key), object);
  return object.etag;
}

export function createS3(options) {
  const buckets = new Map();
  const uploads = new Map();

  const operations = {
    HeadBucket: ({ region }) => ({ headers: { "x-amz-bucket-region": region } }),
    GetBucketLocation: ({ region }) => xmlReply("LocationConstraint", {}, region === DEFAULT_REGION ? "" : region),
    ListObjectsV2: ({ keys }, request) => listObjects(keys, request, options),
    GetObject: ({ keys }, request) => readObject(keys, request),
    HeadObject: ({ keys }, request) => readObject(keys, request),
    PutObject: ({ keys }, request, body) => ({ headers: { etag: writeObject(keys, request, body) } }),
    DeleteObject({ keys }, { key }) {
      keys.delete(toBytes(key));
      return { status: 204 };
    },
    CreateMultipartUpload() {
      const UploadId = randomUUID();
      uploads.set(UploadId, []);
      return xmlReply("InitiateMultipartUploadResult", { UploadId });
    },
    UploadPart(_bucket, { query }, body) {
      uploads.get(query.uploadId)[query.partNumber - 1] = body;
      return { headers: { etag: storedObject(body).etag } };
    },
    CompleteMultipartUpload({ keys }, request) {
      const ETag = writeObject(keys, request, Buffer.concat(uploads.get(request.query.uploadId)));
      return xmlReply("CompleteMultipartUploadResult", { ETag });
    },
    AbortMultipartUpload(_bucket, { query }) {
      uploads.delete(query.uploadId);
      return { status: 204 };
    },
  };

  function answer(request, body) {
    const { operation, headers } = request;
    if (operation === "CreateBucket") return void addBucket(request.bucket, { region: request.region });
    const bucket = buckets.get(request.bucket);
    if (!bucket) throw new AwsError("NoSuchBucket", "The specified bucket does not exist", 404);
    if (request.region && request.region !== bucket.region && operation !== "GetBucketLocation") {
      const message = "The bucket you are attempting to access must be addressed using the specified endpoint.";
      throw new AwsError("PermanentRedirect", message, 301, { "x-amz-bucket-region": bucket.region });
    }
    if (bucket.requesterPays && headers["x-amz-request-payer"] !== "requester") throw errorOf("deny", request);
    if (!operations[operation]) throw new AwsError("NotImplemented", `The fake S3 has no ${operation}`, 501);
    const reply = operations[operation](bucket, request, body && payload(body, headers));
    if (operation === "ListObjectsV2") reply.headers["x-amz-bucket-region"] = bucket.region;
    if (bucket.requesterPays) reply.headers = { ...reply.headers, "x-amz-request-charged": "requester" };
    return reply;
  }

  function refuse({ code, message, status, headers }) {
    const reply = xmlReply("Error", { Code: code, Message: escapeXml(toBytes(message)) });
    return { ...reply, status, headers: { ...reply.headers, ...headers } };
  }

  /** With `generated` (see `generatedKeys`) the bucket is read-only. */
  function addBucket(name, { region = DEFAULT_REGION, requesterPays = false, generated } = {}) {
    const keys = generated ? generatedKeys(generated) : (buckets.get(name)?.keys ?? storedKeys());
    buckets.set(name, { region, requesterPays, keys });
  }

  function locate(url) {
    const [, name, key] = /^s3:\/\/([^/]+)\/(.*)$/s.exec(url);
    if (!buckets.has(name)) addBucket(name);
    return { keys: buckets.get(name).keys, key: toBytes(key) };
  }

  /** `restored` may also be "pending". `size` is what listings claim. */
  function put(url, body = "x", attributes = {}) {
    const { keys, key } = locate(url);
    keys.set(key, storedObject(body, attributes));
  }

  const controls = {
    addBucket,
    put,
    putFolder(prefix, folder) {
      for (const name of readdirSync(folder, { recursive: true })) {
        const path = join(folder, name);
        if (statSync(path).isFile()) put(prefix + name, readFileSync(path));
      }
    },
    get(url) {
      const { keys, key } = locate(url);
      return keys.get(key)?.body;
    },
    remove(url) {
      const { keys, key } = locate(url);
      keys.delete(key);
    },
  };
  return { parse: parseS3Request, answer, refuse, controls };
}
