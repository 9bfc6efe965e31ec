import { MISSING_CODECS } from "../../model/codecs.ts";
import { CatalogError } from "../../model/errors.ts";
import { traitsOf } from "../../model/format-traits.ts";
import { isS3 } from "../../model/location.ts";
import type { TableSnapshot } from "../../model/snapshot.ts";

/** DuckDB cannot read an S3 key with one of these. */
const ODD = /[?\\]/;
const PACKED = new RegExp(`\\.(${[...MISSING_CODECS.keys()].join("|").replaceAll(".", "\\.")})$`, "i");

/** Throws, naming the file, if DuckDB would fail on one of the table's files or take it for something else. */
export function assertReadable({ definition, partitions }: TableSnapshot): void {
  for (const { prefix, files, reading } of partitions) {
    const isText = traitsOf((reading ?? definition).format).files === "text";
    const oddPrefix = ODD.test(prefix);
    for (const { name } of files) {
      if (oddPrefix || ODD.test(name)) assertAddressable(prefix + name);
      if (isText && PACKED.test(name)) assertKnownCodec(prefix + name);
    }
  }
}

/** Throws if a text file's extension names a codec that DuckDB lacks. */
export function assertKnownCodec(path: string): void {
  const extension = PACKED.exec(path)?.[1];
  if (extension === undefined) return;
  throw new CatalogError(
    "unsupported-codec",
    `${path} is packed with ${MISSING_CODECS.get(extension.toLowerCase())}, which DuckDB cannot read in a text file; store it plain, or with gzip or zstd.`,
  );
}

function assertAddressable(path: string): void {
  if (!isS3(path)) return;
  throw new CatalogError(
    "unreadable-key",
    `DuckDB cannot read ${path}, because its key holds ${path.includes("?") ? "a question mark" : "a backslash"}; rename the object.`,
  );
}
