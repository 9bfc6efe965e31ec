import { parse } from "node:path";
import { assertSchemaAllowed } from "../discover/naming.ts";
import { CatalogError } from "../model/errors.ts";
import { foldName, identityOf, nameKey, ownedNames, type TableName } from "../model/names.ts";
import type { CatalogTable, Partition } from "../model/snapshot.ts";
import { summarise, type TableSummary } from "../model/table-summary.ts";
import type { Draft } from "./draft.ts";
import { copyRowsStatements, dropInheritedStatements, dropLeftoversStatements } from "./inherited.ts";
import { describeObject, takenNames } from "./objects.ts";
import { digestOfTable } from "./seal.ts";
import { type StoredCatalog, type StoredEntry, summariseStored } from "./stored-catalog.ts";
import type { Writer } from "./writer.ts";

export interface DraftTable {
  /** In a database its `partitions` are empty: they are written already, and would fill memory. */
  readonly table: CatalogTable;
  readonly summary: TableSummary;
  /** For the seal. */
  readonly digest: string;
  /** Its views, macros and listing are the existing output's. */
  readonly reused: boolean;
}

/** The tables of a draft. Each is written, unless the draft has inherited it as it should be. */
export class DraftTables {
  readonly #draft: Draft;
  readonly #writer: Writer;
  readonly #tables = new Map<string, DraftTable>();
  readonly #usersObjectAt: ReturnType<typeof takenNames>;
  readonly #inheritedNames: ReadonlySet<string>;
  #oldListings: ReturnType<StoredCatalog["readListings"]> | undefined;

  constructor(draft: Draft, writer: Writer) {
    this.#draft = draft;
    this.#writer = writer;
    this.#usersObjectAt = takenNames(draft.theirs);
    this.#inheritedNames = new Set(this.#inherited().map(({ schema, view }) => nameKey(schema, view)));
  }

  all(): DraftTable[] {
    return [...this.#tables.values()];
  }

  has({ definition }: Pick<CatalogTable, "definition">): boolean {
    return this.#tables.has(identityOf(definition));
  }

  /** False where someone put an object of their own in this table's place, so that there is no version to keep. */
  canKeep({ schema, view }: StoredEntry): boolean {
    return !this.#usersObjectAt(schema, view);
  }

  /** Whether the draft started with objects of the existing output under these names. */
  inherits(table: TableName): boolean {
    return ownedNames(table).some((name) => this.#inheritedNames.has(nameKey(table.schema, name)));
  }

  /** If the table cannot be written, `refused` is called, at the latest before the writer has drained. */
  async put(table: CatalogTable, refused: (error: CatalogError) => void): Promise<void> {
    const { format, fileName } = this.#draft;
    if (format === "duckdb") assertFileNameFree(fileName, table.schema);
    try {
      this.#assertNamesFree(table);
    } catch (error) {
      if (error instanceof CatalogError) return refused(error);
      throw error;
    }
    const identity = identityOf(table.definition);
    const digest = digestOfTable(table);
    const reused = digest === this.#inheritedDigest(table);
    const held = format === "sql" ? table : { ...table, partitions: [] };
    this.#tables.set(identity, { table: held, summary: summarise(table), digest, reused });
    if (reused) return;
    const takeBack = (error: CatalogError) => {
      this.#tables.delete(identity);
      refused(error);
    };
    await this.#writer.add(table, takeBack, this.inherits(table) ? dropInheritedStatements(table) : []);
  }

  /** Keeps a table as the existing output has it. If that cannot be done the build fails, rather than lose the table. */
  async keep(entry: StoredEntry, stale: boolean | undefined): Promise<void> {
    const { old, format, fileName } = this.#draft;
    const digest = this.#inheritedDigest(entry);
    if (digest !== undefined) {
      if (format === "duckdb") assertFileNameFree(fileName, entry.schema);
      const partitions = format === "sql" ? await this.#oldPartitions(entry) : [];
      const table = Object.assign({}, entry, { partitions, stale });
      const summary = summariseStored(table);
      this.#tables.set(identityOf(entry.definition), { table, summary, digest, reused: true });
    } else if (old) {
      const table = await this.#writer.between(() => old.catalog.read(entry));
      await this.put({ ...table, stale }, (cause) => {
        const message = `The last good version of ${entry.schema}.${entry.view} cannot be kept: ${cause.message}`;
        throw new CatalogError(cause.code, message, { cause });
      });
    }
  }

  /**
   * Once every table is put or kept: drops the inherited ones that were neither, and lists those that were reused.
   * Inherited views go too, unless they are among `views`.
   */
  async settle(views: readonly TableName[]): Promise<void> {
    await this.#writer.drain();
    const { old, inherited, theirs } = this.#draft;
    if (!old || !inherited) return;
    const all = this.all();
    const reused = all.filter((one) => one.reused).map((one) => one.table);
    const present = [...all.map((one) => one.table), ...views];
    await this.#writer.run([
      ...dropLeftoversStatements(this.#inherited(), present, theirs),
      ...copyRowsStatements(old.alias, reused),
    ]);
  }

  /** A script's text is made from them. A refresh needs those of nearly every table, so all are read at once. */
  async #oldPartitions(entry: StoredEntry): Promise<readonly Partition[]> {
    const catalog = this.#draft.old?.catalog;
    this.#oldListings ??= catalog && this.#writer.between(() => catalog.readListings(catalog.tables));
    return (await this.#oldListings)?.get(entry) ?? [];
  }

  #inherited(): readonly TableName[] {
    const { inherited, old } = this.#draft;
    return inherited && old ? [...old.catalog.tables, ...old.catalog.views] : [];
  }

  #inheritedDigest({ schema, view }: Pick<CatalogTable, "schema" | "view">): string | undefined {
    return this.#draft.inherited?.tables[nameKey(schema, view)];
  }

  #assertNamesFree(table: CatalogTable): void {
    // A script is usually loaded into DuckDB's database of this name.
    if (this.#draft.format === "sql") assertSchemaAllowed(table.schema, ["memory"]);
    for (const name of ownedNames(table)) {
      const theirs = this.#usersObjectAt(table.schema, name);
      if (!theirs) continue;
      throw new CatalogError(
        "name-taken",
        `someone added the ${describeObject(theirs)} to the file, and it was kept; rename or drop it, or use --view-prefix.`,
      );
    }
  }
}

/** DuckDB names a database after its file, up to the first dot. */
export function databaseNameOf(fileName: string): string {
  return fileName.split(".").find((part) => part !== "") ?? "";
}

export function assertFileNameFree(fileName: string, schema: string): void {
  const stem = databaseNameOf(fileName);
  // It calls `main.duckdb` main_db.
  if (foldName(stem) !== foldName(schema) || foldName(stem) === "main") return;
  const offer = `${stem}_catalog${parse(fileName).ext || ".duckdb"}`;
  throw new CatalogError(
    "ambiguous-file-name",
    `${fileName} is named like its schema ${schema}, so DuckDB would find ${schema}.TABLE ambiguous; use another name, such as --out ${offer}.`,
  );
}
