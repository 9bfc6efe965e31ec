import type { Memo } from "../../../cache/cache.ts";
import { CatalogError, UnsupportedError, UsageError } from "../../../model/errors.ts";
import { groupBy } from "../../../model/group-by.ts";
import { asFolder, normaliseLocation } from "../../../model/location.ts";
import { problemOf } from "../../../model/problem.ts";
import { currentMetadata, icebergFormat } from "../../metadata/iceberg/metadata-files.ts";
import { compilePattern } from "../selection.ts";
import type { Selection, Source, SourceEntry, SourceTable } from "../source.ts";
import type { SourceOptions } from "../source-kinds.ts";
import { assertNoCopies } from "./copies.ts";
import { crawledTable } from "./crawled-table.ts";
import { type FileGroup, findTables } from "./find-tables.ts";
import { withFormerNames } from "./former-names.ts";
import { foldersAbove, type Inventory, type Managed, type Omission, takeInventory } from "./inventory.ts";
import { databaseOf, type FoundTable, nameTables } from "./table-names.ts";

const OMISSIONS: Readonly<Record<Omission, string>> = {
  stray: "are documents or manifests, or hold no Parquet, CSV or JSON rows,",
  archived: "are archived in Glacier",
  hidden: "have a name or folder that starts with _",
};

const UNREADABLE_FOLDERS = {
  hudi: "is a Hudi table, which keeps old versions of its files, so a listing would repeat rows; export it as Parquet.",
  "spark-stream":
    "is written by a Spark stream, whose failed batches leave files that would repeat rows; have Spark copy it to another folder, or write it as Delta.",
};

/** The tables under S3 or local folders that no catalog describes. Each location becomes one database. */
export function crawlSource(
  locations: readonly string[],
  { includePath = [], memo }: SourceOptions & { memo?: Memo } = {},
): Source {
  const patterns = includePath.map((pattern) => compilePattern(pattern, "--include-path"));
  const selects = (path: string) =>
    patterns.length === 0 ||
    foldersAbove(`/${path}/`, "/").some((above) => patterns.some((pattern) => pattern.test(above.slice(1, -1))));
  const places = [...new Set(locations.map(crawlLocation))];
  return async function* (selection, context, built) {
    for (const location of places) {
      const found = await takeInventory(location, selects, context, memo);
      if (found.files.length + found.managed.size + found.leftOut.length === 0) {
        const message =
          patterns.length > 0
            ? `--include-path selects nothing under ${found.root}; it is tried on paths below that folder.`
            : `Every file under ${found.root} is empty or a writer's marker.`;
        const database = databaseOf(found.root);
        yield { kind: "problem", problem: { status: "skipped", database, code: "nothing-matches", message } };
      }
      const tables = nameTables(findTables(found), found);
      // A location that is one file has no neighbours to change its name.
      const mayRename = built && found.root === asFolder(location);
      const named = mayRename ? await withFormerNames(tables, found.root, built) : tables;
      yield* entriesOf(named, found, selection, (group) => assertNoCopies(group, context.store, memo));
    }
  };
}

function crawlLocation(location: string): string {
  try {
    return normaliseLocation(location);
  } catch (cause) {
    throw cause instanceof CatalogError ? new UsageError(`--crawl: ${cause.message}`, { cause }) : cause;
  }
}

async function* entriesOf(
  tables: readonly FoundTable[],
  found: Inventory,
  selection: Selection,
  check: (group: FileGroup) => Promise<void>,
): AsyncGenerator<SourceEntry> {
  const { root, visible } = found;
  const database = databaseOf(root);
  // What was left out is told with a table of the nearest folder above it, or else by itself.
  const owners = new Map(tables.toReversed().map(({ folder, name }) => [folder, name]));
  const leftOut = groupBy(found.leftOut, ({ path }) =>
    owners.get(foldersAbove(path, root).findLast((folder) => owners.has(folder)) ?? ""),
  );

  for (const { name, folder, group, note } of tables) {
    if (!selection.table(database, name)) continue;
    const identity = { database, name };
    try {
      const table = group ? crawledTable(identity, group, visible) : managedTable(identity, folder, found);
      if (group) await check(group);
      yield {
        kind: "table",
        table: {
          ...table,
          notes: [...(table.notes ?? []), ...(note ? [note] : []), ...omissionNotes(leftOut.get(name))],
        },
      };
    } catch (error) {
      const problem = problemOf(identity, error);
      // Files that cannot be read may be tables of their own, and a rebuild must not take those for dropped.
      const guessed =
        (group?.merged || (group?.joined?.length ?? 0) > 1) &&
        group?.files.some(({ content }) => content.kind === "broken");
      yield { kind: "problem", problem };
      if (guessed && problem.status === "failed") {
        const message = `Until every file under ${folder} can be read, it is not known which tables they make.`;
        yield { kind: "problem", problem: { status: "failed", database, code: "tables-unknown", message } };
      }
    }
  }
  if (!selection.database(database)) return;
  for (const { code, message } of omissionNotes(leftOut.get(undefined))) {
    yield { kind: "problem", problem: { status: "skipped", database, code, message } };
  }
}

function managedTable(identity: { database: string; name: string }, location: string, found: Inventory): SourceTable {
  const kind = found.managed.get(location) as Managed;
  const table = { source: "crawl", ...identity, location, columns: [], keys: [] } as const;
  if (kind === "delta") return { definition: { ...table, format: { kind: "parquet" }, layout: { kind, live: false } } };
  if (kind !== "iceberg") throw new UnsupportedError(kind, `${location} ${UNREADABLE_FOLDERS[kind]}`);
  const format = icebergFormat(currentMetadata(location, found.icebergMetadata.get(location) ?? []));
  return { definition: { ...table, format, layout: { kind } } };
}

function omissionNotes(objects: Inventory["leftOut"] = []) {
  return [...groupBy(objects, ({ why }) => why)].map(([why, same]) => {
    const paths = same.map(({ path }) => path).sort();
    const shown = paths.slice(0, 3).join(", ") + (paths.length > 3 ? ` and ${paths.length - 3} more` : "");
    return {
      code: `${why}-files` as const,
      count: paths.length,
      message: `Files that ${OMISSIONS[why]} are left out: ${shown}.`,
    };
  });
}
