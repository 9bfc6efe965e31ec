// One page of ListObjectsV2, from the SDK's output or straight from the XML.
import type { _Object, ListObjectsV2CommandOutput } from "@aws-sdk/client-s3";
import type { StoredObject } from "./store.ts";

export interface Listing {
  readonly objects: StoredObject[];
  readonly folders: string[];
  readonly isTruncated: boolean | undefined;
  readonly token: string | undefined;
}

function archiveOf(storageClass: string | undefined, restore?: _Object["RestoreStatus"]): StoredObject["archive"] {
  if (storageClass !== "GLACIER" && storageClass !== "DEEP_ARCHIVE") return undefined;
  return restore?.RestoreExpiryDate && !restore.IsRestoreInProgress ? "restored" : "frozen";
}

/** S3 writes a space as `+`, and the SDK decodes nothing. */
function decodeKey(key: string): string {
  const spaced = key.includes("+") ? key.replaceAll("+", " ") : key;
  return spaced.includes("%") ? decodeURIComponent(spaced) : spaced;
}

/** Gives a function from listed keys to paths. Keys come folder by folder, and it is mostly the folder that is encoded. */
function pathMaker(bucket: string, isEncoded: boolean): (key?: string) => string {
  const root = `s3://${bucket}/`;
  const decode = isEncoded ? decodeKey : (listed: string) => listed;
  let folder = { listed: "", path: root };
  return (key = "") => {
    const listed = key.slice(0, key.lastIndexOf("/") + 1);
    if (listed !== folder.listed) folder = { listed, path: root + decode(listed) };
    return folder.path + decode(key.slice(listed.length));
  };
}

export function listingOfOutput(output: ListObjectsV2CommandOutput, bucket: string): Listing {
  const pathOf = pathMaker(bucket, output.EncodingType === "url");
  return {
    objects: (output.Contents ?? []).map((object) => ({
      path: pathOf(object.Key),
      size: object.Size ?? 0,
      modified: object.LastModified?.getTime() ?? 0,
      etag: object.ETag ?? "",
      archive: archiveOf(object.StorageClass, object.RestoreStatus),
    })),
    folders: (output.CommonPrefixes ?? []).map(({ Prefix }) => pathOf(Prefix)),
    isTruncated: output.IsTruncated,
    token: output.NextContinuationToken,
  };
}

/** Printable ASCII less the space, `&` and `<`: text that means in XML just what it spells. */
const PLAIN = "[!-%'-;=-~]*";
const QUOTE = '(?:&quot;|&#34;|")';
const START = /^(?:<\?xml [^<>]*\?>)?\s*<ListBucketResult(?: xmlns="[^"]*")?>/;
const END = /^<\/ListBucketResult>\s*$/;
/** An object as S3 and MinIO write it, unless it has been restored from an archive. */
const OBJECT = new RegExp(
  `<Contents><Key>(${PLAIN})</Key><LastModified>([\\dT:.-]+Z)</LastModified><ETag>${QUOTE}([\\w-]*)${QUOTE}</ETag>` +
    "(?:<ChecksumAlgorithm>\\w*</ChecksumAlgorithm>)*(?:<ChecksumType>\\w*</ChecksumType>)?" +
    "<Size>(\\d+)</Size><StorageClass>(\\w+)</StorageClass></Contents>",
  "y",
);
const FOLDER_OR_FIELD = new RegExp(
  `<CommonPrefixes><Prefix>(${PLAIN})</Prefix></CommonPrefixes>|<(\\w+)>(${PLAIN})</\\2>`,
  "y",
);

/**
 * Reads a page with URL-encoded keys in the shape that nearly all have, several times faster than an XML parser. It
 * accounts for every character, and gives nothing if one is not as expected.
 */
export function listingOfUsualXml(xml: string, bucket: string): Listing | undefined {
  let at = START.exec(xml)?.[0].length;
  if (at === undefined) return undefined;
  function take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = at as number;
    const found = pattern.exec(xml);
    if (found) at = pattern.lastIndex;
    return found;
  }
  if (!xml.includes("<EncodingType>url</EncodingType>")) return undefined;

  const pathOf = pathMaker(bucket, true);
  const objects: StoredObject[] = [];
  const folders: string[] = [];
  const fields = new Map<string | undefined, string | undefined>();
  for (;;) {
    const object = take(OBJECT);
    if (object) {
      const modified = Date.parse(object[2] as string);
      if (Number.isNaN(modified)) return undefined;
      const [path, etag] = [pathOf(object[1]), `"${object[3]}"`];
      objects.push({ path, size: Number(object[4]), modified, etag, archive: archiveOf(object[5]) });
      continue;
    }
    const other = take(FOLDER_OR_FIELD);
    if (!other) break;
    if (other[1] !== undefined) folders.push(pathOf(other[1]));
    else fields.set(other[2], other[3]);
  }
  const truncated = fields.get("IsTruncated");
  if (!END.test(xml.slice(at)) || (truncated !== "true" && truncated !== "false")) return undefined;
  return { objects, folders, isTruncated: truncated === "true", token: fields.get("NextContinuationToken") };
}
