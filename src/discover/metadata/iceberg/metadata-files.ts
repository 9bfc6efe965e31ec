import { UnsupportedError } from "../../../model/errors.ts";
import type { LiveFormat } from "../../../model/formats.ts";
import type { StoredObject } from "../../../storage/store.ts";

/** `v3.metadata.json` where folders alone keep the table, and `00003-UUID.metadata.json` where a catalog does. */
const VERSIONED = /\/(?:v(\d+)|(\d+)-[^/]+?)(?:\.gz)?\.metadata\.json(?:\.gz)?$/;

/** The format of a table whose current metadata file this is. */
export function icebergFormat(metadataLocation: string): LiveFormat {
  const gzip = /\.gz(\.metadata\.json)?$/.test(metadataLocation);
  return { kind: "iceberg", metadataLocation, ...(gzip && { gzip }) };
}

/** The current one of the metadata files of a table that no catalog describes. Throws where they leave a doubt. */
export function currentMetadata(folder: string, files: readonly StoredObject[]): string {
  const versions = files
    .map((file) => ({ ...file, version: Number(VERSIONED.exec(file.path)?.slice(1).join("")) }))
    .sort((a, b) => b.version - a.version);
  const doubt = (why: string) =>
    new UnsupportedError("iceberg", `${folder} is an Iceberg table, but ${why}; register it in Glue.`);
  const [last, ...earlier] = versions;
  if (!last || versions.some(({ version }) => Number.isNaN(version))) {
    throw doubt("the names of its metadata files do not say which is current");
  }
  if (earlier[0]?.version === last.version) throw doubt(`two metadata files claim its last version, ${last.version}`);
  // A table that was dropped and made again in its folder counts from the start, beside the old one's files.
  const isOneHistory = versions.every(({ version }, at) => version === last.version - at);
  if (!isOneHistory && earlier.some(({ modified }) => modified >= last.modified)) {
    throw doubt("its metadata files may be those of several tables, of which the newest has not the highest version");
  }
  return last.path;
}
