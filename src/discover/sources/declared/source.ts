import type { Memo } from "../../../cache/cache.ts";
import { CatalogError } from "../../../model/errors.ts";
import { traitsOf } from "../../../model/format-traits.ts";
import type { FileFormat } from "../../../model/formats.ts";
import { problemOf } from "../../../model/problem.ts";
import type { Partition, TableSnapshot } from "../../../model/snapshot.ts";
import { listTable } from "../../listing/list-table.ts";
import { besideKeys, fileColumns, partitionsByReading } from "../crawl/file-columns.ts";
import { probeFiles } from "../crawl/probe.ts";
import type { DiscoveryContext, Source, SourceTable } from "../source.ts";
import type { DeclaredTables } from "../source-kinds.ts";
import { type Declaration, readDeclarations } from "./declarations.ts";

/** The tables of the configuration file's `tables` section. A mistake in it is thrown at once. */
export function declaredSource(section: unknown, options: Omit<DeclaredTables, "section"> & { memo?: Memo }): Source {
  const declarations = readDeclarations({ ...options, section });
  return async function* (selection, context) {
    for (const declared of declarations.filter(({ database, name }) => selection.table(database, name))) {
      yield await tableOf(declared, context, options.memo).then(
        (table) => ({ kind: "table", table }) as const,
        (error) => {
          context.signal?.throwIfAborted();
          return { kind: "problem", problem: problemOf(declared, error) } as const;
        },
      );
    }
  };
}

const objectsOf = ({ prefix, files }: Partition) => files.map((file) => ({ ...file, path: prefix + file.name }));

async function tableOf(declared: Declaration, context: DiscoveryContext, memo?: Memo): Promise<SourceTable> {
  const { columns, format, keys } = declared;
  if (columns && format) return { definition: { ...declared, columns: besideKeys(columns, keys), format } };

  const listing = await listTable({ definition: { ...declared, columns: [], format: { kind: "parquet" } } }, context);
  const objects = listing.partitions.flatMap(objectsOf);
  // Where only the format is wanted, one file tells it.
  const files = await probeFiles(columns ? objects.slice(0, 1) : objects, { ...context, onFiles: undefined }, memo);
  const found = fileColumns(files);
  if (found.columns.length === 0) throw nothingToLearnFrom(listing);
  const kind = traitsOf(found.format).family;
  if (format && traitsOf(format).family !== kind) {
    throw new CatalogError(
      "wrong-format",
      `${files[0]?.path} is ${kind}, not ${format.kind}; correct the table's format.`,
    );
  }
  if (columns) {
    const definition = { ...declared, columns: besideKeys(columns, keys), format: athenaFormat(found.format) };
    return { definition, notes: listing.notes, listed: listing.partitions };
  }
  let end = 0;
  return {
    definition: { ...declared, columns: besideKeys(found.columns, keys), format: found.format },
    notes: [...listing.notes, ...found.notes],
    listed: listing.partitions.flatMap(({ values, prefix, files: { length } }) => {
      end += length;
      const own = files.slice(end - length, end).filter(({ content }) => content.kind !== "blank");
      return partitionsByReading(values, prefix, own, found);
    }),
  };
}

function athenaFormat(found: FileFormat): FileFormat {
  if (found.kind === "crawled-json") return { kind: "json", dialect: "openx" };
  if (found.kind !== "crawled-csv") return found;
  throw new CatalogError(
    "format-needed",
    "Its files are delimited text, which given columns fill by position; add format: csv, with separator and header.",
  );
}

function nothingToLearnFrom({ definition, notes }: TableSnapshot): CatalogError {
  const advice = `No file under ${definition.location} shows its columns; check the prefix, or give columns and format.`;
  return new CatalogError("no-files", [advice, ...notes.map(({ message }) => message)].join(" "));
}
