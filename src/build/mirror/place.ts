// Where a catalog's mirror is, and where it must not be.
import { hash } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { UsageError } from "../../model/errors.ts";
import { asFolder, holdsAwsKeys, isS3, normaliseLocation } from "../../model/location.ts";
import type { MirrorPlace } from "../../model/mirror.ts";
import type { TableName } from "../../model/names.ts";
import type { CatalogTable, StoredTable } from "../../model/snapshot.ts";

/** A name that is safe in any path or URL, and differs wherever `identity` does. */
function folderName(label: string, identity: string): string {
  return `${label.replace(/[^\w.-]|^\./g, "_").slice(0, 80)}-${hash("sha256", identity).slice(0, 8)}/`;
}

export const tableFolder = ({ schema, view }: TableName) =>
  folderName(`${schema}.${view}`, JSON.stringify([schema, view]));

/**
 * Under `--mirror-to` each catalog has a folder of its own, so that none removes another's copies. It is named after the
 * output and the machine. A catalog that is still at its path keeps its folder, as a container's host name changes.
 */
export function placeOf(catalog: string, mirrorTo: string | undefined, earlier: readonly StoredTable[]): MirrorPlace {
  if (mirrorTo === undefined) return { base: `${catalog}.mirror/`, owner: "", catalog };
  if (holdsAwsKeys(mirrorTo))
    throw new UsageError("--mirror-to holds AWS keys; take them out, leaving s3://bucket/key.");
  if (!/^s3[an]?:\/\/[^/][^?*[\\]*$/i.test(mirrorTo) && /^$|^[a-z][a-z0-9+.-]+:/i.test(mirrorTo)) {
    throw new UsageError(
      "--mirror-to takes a local folder or s3://bucket/prefix, with none of ? * [ \\ in the prefix.",
    );
  }
  const base = asFolder(normaliseLocation(mirrorTo));
  if (isS3(catalog) && !isS3(base)) {
    throw new UsageError(
      `Readers of ${catalog} could not reach a mirror on this machine; give --mirror-to an S3 prefix.`,
    );
  }
  const known = earlier.find(({ mirror }) => mirror?.catalog === catalog && mirror.base === base)?.mirror?.owner;
  return {
    base,
    owner: known || folderName(basename(catalog), isS3(catalog) ? catalog : hostname() + catalog),
    catalog,
  };
}

/** A local path with its links followed, as far as it exists. */
function realPath(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
}

const realFolder = (path: string) => asFolder(normaliseLocation(isS3(path) ? path : realPath(resolve(path))));

/** Gives a test of whether the mirror lies in a folder. Athena, or our next listing, would take copies there for data. */
export function holdsMirror({ base, owner }: MirrorPlace): (location: string) => boolean {
  const real = realFolder(base + owner);
  return (location) => location !== "" && real.startsWith(realFolder(location));
}

/** The table's folder that holds the mirror, if any does. */
export function locationHolding(
  holds: (location: string) => boolean,
  { definition, partitions }: Pick<CatalogTable, "definition" | "partitions">,
): string | undefined {
  const { location, manifests, layout } = definition;
  if (holds(location)) return location;
  // Where files are named one by one, a prefix is only what their paths share.
  if (manifests || layout.kind === "iceberg" || layout.kind === "delta") return undefined;
  const isElsewhere = (prefix: string) => !prefix.startsWith(asFolder(location));
  return partitions.find(
    ({ prefix, files }) => isElsewhere(prefix) && holds(prefix.endsWith("/") ? prefix : prefix + files[0]?.name),
  )?.prefix;
}
