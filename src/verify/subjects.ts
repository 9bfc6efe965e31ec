// Which tables and views a verification compares.
import type { StoredCatalog, StoredEntry } from "../build/stored-catalog.ts";
import { typeSql } from "../duckdb/types.ts";
import { PARTITION_TIME } from "../emit/views/key-values.ts";
import { hasPartitionTime } from "../emit/views/view-columns.ts";
import { foldName, nameKey } from "../model/names.ts";
import type { CatalogView } from "../model/views.ts";
import { type Key, keysOf } from "./partitions.ts";
import type { VerifiedTable } from "./report.ts";
import { injectedKeys, type Sample, type SampleOptions, sampleOf, totalBytes } from "./sample.ts";
import { Wanted } from "./wanted.ts";

export interface SubjectOptions extends SampleOptions {
  /** Each as `database.table` or `database`. The default is all that came from Glue. */
  readonly tables?: readonly string[];
}

/** A table or view to compare. */
export interface Subject extends Sample {
  readonly kind: "table" | "view";
  /** Its schema and name in the catalog. */
  readonly local: readonly [string, string];
  /** Its database and name in Glue. */
  readonly source: readonly [string, string];
  /** The table itself, or those under the view, largest first. */
  readonly reads: readonly StoredEntry[];
  /** A column of ours that Athena does not have. */
  readonly addedColumn?: string;
}

export function notCompared(name: string, kind: Subject["kind"], status: "skipped" | "unverified", message: string) {
  return {
    name,
    kind,
    status,
    message,
    sampled: false,
    partitions: 0,
    rows: 0,
    differences: [],
  } satisfies VerifiedTable;
}

/** The subjects, and what there is nothing to compare of. Small tables come first, so that a limit leaves out few. */
export async function chooseSubjects(stored: StoredCatalog, options: SubjectOptions) {
  const wanted = new Wanted(options.tables ?? []);
  const subjects: Subject[] = [];
  const others: VerifiedTable[] = [];
  const built = [...stored.tables, ...stored.views.filter(({ kind }) => kind === "view")];
  const bySource = new Map(
    [...stored.tables, ...stored.views].map((one) => [nameKey(one.definition.database, one.definition.name), one]),
  );
  for (const one of built) {
    const local = [one.schema, one.view] as const;
    const source = [one.definition.database, one.definition.name] as const;
    if (!wanted.has(local, source)) continue;
    const kind = isView(one) ? "view" : "table";
    const skip = (message: string) => others.push(notCompared(local.join("."), kind, "skipped", message));
    if (!isFromGlue(one) && !wanted.singlesOut(local, source)) {
      skip("not from Glue; name it if Athena has it too.");
    } else if (isView(one)) {
      const reads = tablesUnder(one, bySource);
      subjects.push({ kind, local, source, reads, ...(await sampleOf(stored, reads, viewKeys(one, reads), options)) });
    } else if (one.partitionCount === 0 && injectedKeys(one.definition).length > 0) {
      skip("no files, so no value for its injected key, without which Athena reads nothing.");
    } else {
      const addedColumn = hasPartitionTime(one, stored.options) ? PARTITION_TIME : undefined;
      const sample = await sampleOf(stored, [one], keysOf(one.definition), options);
      subjects.push({ kind, local, source, reads: [one], addedColumn, ...sample });
    }
  }
  for (const { database, table = "*", status } of stored.problems) {
    // A stale table has a problem too, and is compared.
    if (bySource.has(nameKey(database, table)) || !wanted.has([database, table])) continue;
    const outcome = status === "failed" || wanted.singlesOut([database, table]) ? "unverified" : "skipped";
    others.push(notCompared(`${database}.${table}`, "table", outcome, "not built; `glue-duckdb status` says why."));
  }
  wanted.assertAllFound(built.map(({ schema, view }) => `${schema}.${view}`));
  subjects.sort((a, b) => a.kind.localeCompare(b.kind) || totalBytes(a.slices) - totalBytes(b.slices));
  return { subjects, others };
}

const isView = (one: StoredEntry | CatalogView): one is CatalogView => "reads" in one;

/** A file of `--sql` that stands in for one of Glue's views has that view's columns. */
function isFromGlue(one: StoredEntry | CatalogView): boolean {
  return isView(one) ? !one.definition.file || !!one.definition.columns : one.definition.source === "glue";
}

function tablesUnder(view: CatalogView, bySource: ReadonlyMap<string, StoredEntry | CatalogView>): StoredEntry[] {
  // A set's iterator goes on to what is added to it.
  const found = new Set<StoredEntry | CatalogView>([view]);
  for (const one of found) {
    for (const { database, table } of isView(one) ? one.reads : []) {
      const read = bySource.get(nameKey(database, table.replace(/\$partitions$/, "")));
      if (read) found.add(read);
    }
  }
  return [...found].flatMap((one) => (isView(one) ? [] : [one])).sort((a, b) => b.bytes - a.bytes);
}

/** The keys of its largest table that the view passes on under their own names. */
function viewKeys({ columns }: CatalogView, [largest]: readonly StoredEntry[]): Key[] {
  const isPassedOn = (key: Key) =>
    !key.period &&
    columns.some(
      ({ name, type, partitionKey }) =>
        partitionKey && foldName(name) === foldName(key.name) && type === typeSql(key.type),
    );
  return largest ? keysOf(largest.definition).filter(isPassedOn) : [];
}
