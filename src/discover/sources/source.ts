import type { RegisteredPartition, TableDefinition } from "../../model/definition.ts";
import type { Note, Partition, Problem, TableSnapshot } from "../../model/snapshot.ts";
import type { ViewDefinition } from "../../model/views.ts";
import type { ListingContext } from "../../storage/store.ts";

/** What sources and listings share during one run. */
export interface DiscoveryContext extends ListingContext {
  /** Epoch milliseconds, read once for the whole run. */
  readonly now: number;
  /** The table's files keep their ETags, by which its mirror tells what has changed. */
  readonly keepsEtags?: boolean;
  /** Read the footers of small Parquet files too. */
  readonly everyFooter?: boolean | undefined;
  /** Where more footers than this are wanted for one table, its queries check the files' types instead. */
  readonly mostFooters?: number | undefined;
  /** Told of each database that live Glue lists, selected or not, with the account that owns the catalog. */
  readonly onGlueDatabase?: (database: string, catalogId: string | undefined) => void;
}

/** A table that a source knows, before its files are listed. */
export interface SourceTable {
  readonly definition: TableDefinition;
  readonly notes?: readonly Note[];
  /** Names for `--schema-template` beside `{database}`. */
  readonly placeholders?: Readonly<Record<string, string>>;
  /** For the `registered` layout. */
  readonly registered?: () => Promise<readonly RegisteredPartition[]>;
  /** From a source that had to list the table to define it. Nothing is listed again. */
  readonly listed?: readonly Omit<Partition, "time">[];
}

export type SourceEntry =
  | { readonly kind: "table"; readonly table: SourceTable }
  | { readonly kind: "view"; readonly definition: ViewDefinition }
  | { readonly kind: "problem"; readonly problem: Problem };

/** `--include` and `--exclude`. */
export interface Selection {
  /** False only where no table of this database can be selected. */
  database(database: string): boolean;
  table(database: string, table: string): boolean;
}

/** The tables of the output that a rebuild replaces. */
export interface BuiltTables {
  readonly definitions: readonly TableDefinition[];
  /** The table as that output has it, if it does. */
  read(table: TableDefinition): Promise<TableSnapshot | undefined>;
}

/**
 * Yields every selected table and view. A table or database that goes wrong is a `problem` entry; the source throws only
 * where it cannot be walked at all.
 */
export type Source = (
  selection: Selection,
  context: DiscoveryContext,
  built?: BuiltTables,
) => AsyncIterable<SourceEntry>;
