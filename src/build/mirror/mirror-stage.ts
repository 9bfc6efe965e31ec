// The mirror's part in a build. Chosen tables wait until all are listed, since the size limit is shared among them and
// the mirror must lie in no table's location. Copies are written before the catalog is published, and removed after.
import { existsSync } from "node:fs";
import type { Session } from "../../discover/session.ts";
import type { TableDefinition } from "../../model/definition.ts";
import { messageOf, UsageError } from "../../model/errors.ts";
import { isS3, normaliseLocation } from "../../model/location.ts";
import { type MirrorPlace, NOT_MIRRORED, withoutMirror } from "../../model/mirror.ts";
import { type CatalogTable, type StoredTable, sortTables } from "../../model/snapshot.ts";
import type { Output } from "../outputs/output.ts";
import { asksForMirror, choosePartitions, type MirrorOptions, mirrorSelection, obstacleTo } from "./choose.ts";
import type { MirrorUpdate, MirrorWork, Outcome, UpdateOptions } from "./mirror-tables.ts";
import { holdsMirror, locationHolding, placeOf, tableFolder } from "./place.ts";

/** What a build did to the mirror, or in a dry run would do. */
export interface MirrorReport extends Readonly<MirrorWork> {
  readonly location: string;
  readonly copiesRemoved: number;
}

export interface MirrorRequest {
  readonly session: Session;
  readonly output: Output;
  /** The existing output's tables. */
  readonly earlier: readonly StoredTable[];
  /** In a refresh, whether a table is one of those to list. */
  readonly covers?: (database: string, table: string) => boolean;
}

type Options = MirrorOptions & UpdateOptions & { readonly crawl?: readonly string[] };

export class MirrorStage {
  readonly wants: (table: Pick<TableDefinition, "database" | "name">) => boolean;
  readonly isAskedFor: boolean;
  readonly #request: MirrorRequest;
  readonly #options: Options;
  readonly #place: MirrorPlace | undefined;
  readonly #holds: ((location: string) => boolean) | undefined;
  #waiting: CatalogTable[] = [];
  #hasMatched = false;
  #update: MirrorUpdate | undefined;

  constructor(request: MirrorRequest, options: Options) {
    const { output, earlier } = request;
    this.#request = request;
    this.#options = options;
    this.wants = mirrorSelection(options);
    this.isAskedFor = asksForMirror(options);
    this.#place = output.location === undefined ? undefined : placeOf(output.location, options.mirrorTo, earlier);
    if (!this.isAskedFor) return;
    if (!this.#place) throw new UsageError("A mirror belongs to an output that we can find again; add --out init.sql.");
    this.#holds = holdsMirror(this.#place);
    for (const root of options.crawl ?? []) {
      if (this.#holds(normaliseLocation(root))) throw this.#misplaced(`${root}, which is crawled`);
    }
    for (const { definition } of earlier)
      if (!this.#covers(definition)) this.#assertOutside({ definition, partitions: [] });
  }

  /** Takes each listed table. It gives back one that can be written now, and keeps one that is to be mirrored. */
  offer(listed: CatalogTable): CatalogTable | undefined {
    // A listing may come from the existing output, copies and all.
    const table = withoutMirror(listed);
    if (!this.isAskedFor) return table;
    this.#assertOutside(table);
    if (!this.wants(table.definition)) return table;
    this.#hasMatched = true;
    const obstacle = obstacleTo(table, this.#options);
    if (obstacle)
      return { ...table, notes: [...table.notes, { code: NOT_MIRRORED, message: `it is not mirrored: ${obstacle}.` }] };
    if (table.partitions.length === 0) return table;
    this.#waiting.push(table);
    return undefined;
  }

  /** Mirrors the tables that `offer` kept. `hasFailed` tells the tables that keep their earlier copies. */
  async run(now: number, hasFailed: (table: TableDefinition) => boolean): Promise<Outcome[]> {
    const { earlier, output, covers } = this.#request;
    const tables = sortTables(this.#waiting);
    this.#waiting = [];
    const unchanged = earlier.filter(({ definition }) => !this.#covers(definition) || hasFailed(definition));
    if (this.isAskedFor && !this.#hasMatched && !covers && !unchanged.some(({ mirror }) => mirror)) {
      const message = "--mirror matches no table that was built; it is tried on `database` and `database.table`.";
      this.#options.onProgress?.({ kind: "warning", message });
    }
    if (tables.length === 0) return [];
    const taken = unchanged.reduce((bytes, { mirror }) => bytes + (mirror?.mirrored.bytes ?? 0), 0);
    const update = await this.#open();
    return update.run(choosePartitions(tables, this.#options, { now, taken }), output.folder);
  }

  /** Once the catalog is published: removes the copies that neither it nor the previous one names, and reports. */
  async finish(tables: readonly CatalogTable[]): Promise<MirrorReport | undefined> {
    const place = this.#place;
    if (!place || !(this.#update || this.#mayHaveLeftovers(place))) return undefined;
    const location = place.base + place.owner;
    const { dryRun, onProgress } = this.#options;
    const copiesRemoved = dryRun
      ? 0
      : await this.#sweep(tables).catch((error) => {
          onProgress?.({
            kind: "warning",
            message: `Unused copies in ${location} were not removed: ${messageOf(error)}`,
          });
          return 0;
        });
    if (!this.#update || !(this.isAskedFor || copiesRemoved > 0)) return undefined;
    return { location, ...this.#update.work, copiesRemoved };
  }

  /** A build with no mirror sends S3 no request to find that out. */
  #mayHaveLeftovers({ base, owner }: MirrorPlace): boolean {
    if (!isS3(base)) return existsSync(base + owner);
    return this.isAskedFor || owner !== "" || this.#request.earlier.some(({ mirror }) => mirror);
  }

  async #sweep(tables: readonly CatalogTable[]): Promise<number> {
    const { earlier, covers } = this.#request;
    const { folder, wanted } = await this.#open();
    const named = [...earlier, ...tables].flatMap(
      ({ mirror }) => mirror?.copies.map(({ name }) => mirror.folder + name) ?? [],
    );
    // A refresh has not looked at the other tables, whose folders may hold an unfinished mirror.
    const covered = tables.filter(({ definition }) => this.#covers(definition)).map(tableFolder);
    const mayRemove = (path: string) => !covers || covered.some((table) => path.startsWith(table));
    return folder.sweep(new Set([...named, ...wanted]), mayRemove);
  }

  async #open(): Promise<MirrorUpdate> {
    const { MirrorUpdate } = await import("./mirror-tables.ts");
    this.#update ??= await MirrorUpdate.open(this.#place as MirrorPlace, this.#request.session, this.#options);
    return this.#update;
  }

  #covers({ database, name }: TableDefinition): boolean {
    return this.#request.covers?.(database, name) ?? true;
  }

  #assertOutside(table: Pick<CatalogTable, "definition" | "partitions">): void {
    const location = this.#holds && locationHolding(this.#holds, table);
    if (location)
      throw this.#misplaced(`${location}, a location of ${table.definition.database}.${table.definition.name}`);
  }

  #misplaced(where: string): UsageError {
    return new UsageError(
      `The mirror ${this.#place?.base} would be inside ${where}; give --mirror-to a folder outside it.`,
    );
  }
}
