// One catalog's copies, in a local folder or under an S3 prefix. docs/stored-formats.md describes the layout.
import { randomBytes } from "node:crypto";
import { mkdirSync, rmdirSync, type Stats, statSync, writeFileSync } from "node:fs";
import pMap from "p-map";
import { CatalogError } from "../../model/errors.ts";
import { isObject } from "../../model/json.ts";
import { folderOf, isS3 } from "../../model/location.ts";
import type { MirrorPlace } from "../../model/mirror.ts";
import { listObjects } from "../../storage/scan/list-objects.ts";
import type { ListingContext } from "../../storage/store.ts";
import type { Transfer } from "../../storage/transfer.ts";
import { copyPermissions } from "../outputs/local-output.ts";
import type { StoredCopy } from "./plan.ts";

const MANIFEST_VERSION = 1;
const ID_BYTES = 12;
const REQUESTS_AT_ONCE = 32;

/** All that we write, from the catalog's own folder on. Athena, Spark and our listings skip names that start with `_`. */
const OUR_FILE = /^[\w.-]+-[0-9a-f]{8}\/_[0-9a-f]{24}\.(parquet|json)$/;

const manifestOf = (copy: string) => copy.replace(/\.parquet$/, ".json");

export class MirrorFolder {
  readonly #root: string;
  readonly #context: ListingContext;
  readonly #transfer: Transfer;
  /** The catalog file, whose permissions local copies get. Before there is one, both get the process's defaults. */
  readonly #catalog: Stats | undefined;
  /** The sizes of our files as they were when this run began, by their paths from the root. */
  readonly #found: ReadonlyMap<string, number>;

  private constructor(place: MirrorPlace, context: ListingContext, transfer: Transfer, found: Map<string, number>) {
    this.#root = place.base + place.owner;
    this.#context = context;
    this.#transfer = transfer;
    this.#catalog = isS3(place.base) ? undefined : statSync(place.catalog, { throwIfNoEntry: false });
    this.#found = found;
  }

  static async open(place: MirrorPlace, context: ListingContext, transfer: Transfer): Promise<MirrorFolder> {
    const root = place.base + place.owner;
    const objects = await listObjects(root, { ...context, maxFiles: Number.POSITIVE_INFINITY });
    const ours = objects
      .map(({ path, size }) => [path.slice(root.length), size] as const)
      .filter(([path]) => OUR_FILE.test(path));
    return new MirrorFolder(place, context, transfer, new Map(ours));
  }

  pathOf(table: string, name: string): string {
    return this.#root + table + name;
  }

  /** The whole copies in a table's folder. A manifest is written last, so a copy without a sound one is unfinished. */
  async copiesOf(table: string): Promise<StoredCopy[]> {
    const paths = [...this.#found.keys()].filter(
      (path) => path.startsWith(table) && path.endsWith(".parquet") && this.#found.has(manifestOf(path)),
    );
    const read = async (path: string): Promise<StoredCopy[]> => {
      const size = this.#found.get(path) as number;
      const manifest = parseManifest(await this.#context.store.read(this.#root + manifestOf(path)), this.#root);
      return manifest?.size === size ? [{ ...manifest, name: path.slice(table.length) }] : [];
    };
    return (await pMap(paths, read, { concurrency: REQUESTS_AT_ONCE })).flat();
  }

  /** Stores a finished local file as a new copy. No name is used twice, so nothing that a reader has is ever replaced. */
  async add(table: string, file: string, rows: number, sources: readonly string[]): Promise<StoredCopy> {
    const name = `_${randomBytes(ID_BYTES).toString("hex")}.parquet`;
    const { size } = statSync(file);
    writeFileSync(manifestOf(file), JSON.stringify({ version: MANIFEST_VERSION, size, rows, sources }));
    if (!isS3(this.#root)) {
      mkdirSync(this.#root + table, { recursive: true });
      this.#protect([this.#root, this.#root + table, file, manifestOf(file)]);
    }
    await this.#transfer.upload(file, this.pathOf(table, name));
    await this.#transfer.upload(manifestOf(file), this.pathOf(table, manifestOf(name)));
    return { name, size, rows, sources };
  }

  /** Follows any change of the catalog's permissions since the last build. */
  matchPermissions(): void {
    const paths = [...this.#found.keys()];
    if (paths.length === 0) return;
    this.#protect(["", ...new Set(paths.map(folderOf)), ...paths].map((path) => this.#root + path));
  }

  /**
   * Removes the copies that were there when this run began and are not `used`, and gives their number. Both arguments go
   * by paths from the root.
   */
  async sweep(used: ReadonlySet<string>, mayRemove: (path: string) => boolean): Promise<number> {
    const spared = new Set([...used].flatMap((path) => [path, manifestOf(path)]));
    const unused = [...this.#found.keys()].filter((path) => !spared.has(path) && mayRemove(path));
    await pMap(unused, (path) => this.#transfer.remove(this.#root + path), { concurrency: REQUESTS_AT_ONCE });
    if (unused.length > 0 && !isS3(this.#root)) {
      for (const folder of [...new Set(unused.map(folderOf)), ""]) removeIfEmpty(this.#root + folder);
    }
    return unused.filter((path) => path.endsWith(".parquet")).length;
  }

  #protect(paths: readonly string[]): void {
    if (!this.#catalog) return;
    const { uid, gid, mode } = this.#catalog;
    const fileMode = mode & 0o666;
    // Whoever may read the catalog may enter the folders, and their owner may always add to them.
    const folderMode = fileMode | ((fileMode & 0o444) >> 2) | 0o700;
    for (const path of paths) {
      const stats = statSync(path);
      const wanted = stats.isDirectory() ? folderMode : fileMode;
      if ((stats.mode & 0o777) !== wanted || stats.gid !== gid) copyPermissions({ uid, gid, mode: wanted }, path);
    }
  }
}

function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch {
    // It still holds something, or is a mount point.
  }
}

function parseManifest(bytes: Uint8Array, root: string): Omit<StoredCopy, "name"> | undefined {
  let manifest: unknown;
  try {
    manifest = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    // A run was killed while writing it.
    return undefined;
  }
  if (!isObject(manifest)) return undefined;
  const { version, size, rows, sources } = manifest;
  if (Number(version) > MANIFEST_VERSION) {
    throw new CatalogError(
      "newer-format",
      `The mirror in ${root} was written by a later glue-duckdb; upgrade this one.`,
    );
  }
  const isSound = typeof size === "number" && typeof rows === "number" && Array.isArray(sources) && sources.length > 0;
  return isSound ? { size, rows, sources } : undefined;
}
