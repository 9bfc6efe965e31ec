import { isObject, type JsonObject, textOf } from "../../../model/json.ts";
import { invalidSave, savedDocuments, savedFiles } from "./saved-files.ts";
import type { Saved } from "./saved-records.ts";

/** A list that Glue gives in pages. */
export interface Paged {
  /** A file with a page of it that ends in a NextToken. */
  continuedIn?: string;
  ended?: boolean;
}

export interface SavedTable extends Paged {
  readonly records: Saved[];
  readonly partitions: Saved[];
}

export interface SavedDatabase extends Paged {
  record?: JsonObject;
  readonly tables: Map<string, SavedTable>;
}

export interface SavedCatalog extends Paged {
  readonly databases: Map<string, SavedDatabase>;
  /** Whether each table that lacks saved partitions can have one of the empty answers, which name no table. */
  emptyPartitions: boolean;
}

const KINDS = ["database", "table", "partition"] as const;
type Kind = (typeof KINDS)[number];

/** Where answers, and the requests that made them, hold their records. */
const HOLDERS: Record<Kind, readonly string[]> = {
  database: ["DatabaseList", "Database", "DatabaseInput"],
  table: ["TableList", "Table", "TableInput"],
  partition: ["Partitions", "Partition", "PartitionInputList", "PartitionInput"],
};

/** Sorts the records in saved answers by database and table. */
export function readSavedCatalog(paths: readonly string[]): SavedCatalog {
  const catalog: SavedCatalog = { databases: new Map(), emptyPartitions: false };
  let emptyAnswers = 0;
  const openList: Partial<Record<Kind, Paged>> = {};

  /** Files a record, and gives the list that it is part of. */
  function add(kind: Kind, record: unknown, document: JsonObject, file: string): Paged {
    function need(field: string): string {
      const value = (isObject(record) && textOf(record[field])) || textOf(document[field]);
      if (!value) throw invalidSave(file, `has a ${kind} with no ${field}`);
      return value;
    }

    const database = entry(catalog.databases, need(kind === "database" ? "Name" : "DatabaseName"), () => ({
      tables: new Map(),
    }));
    if (kind === "database") {
      if (isObject(record)) database.record = record;
      return catalog;
    }
    const table = entry(database.tables, need(kind === "table" ? "Name" : "TableName"), () => ({
      records: [],
      partitions: [],
    }));
    (kind === "table" ? table.records : table.partitions).push({ file, record });
    return kind === "table" ? database : table;
  }

  function addPage(kind: Kind, held: unknown, document: JsonObject, file: string): void {
    const records = [held].flat();
    const lists = new Set(records.map((record) => add(kind, record, document, file)));
    if (!Array.isArray(held)) return;
    // An empty page goes on from the one before it.
    const open = openList[kind];
    if (records.length === 0 && open) lists.add(open);
    else if (records.length === 0 && kind === "partition") {
      if (document.NextToken) throw invalidSave(file, "has an empty first page of partitions, of no known table");
      emptyAnswers++;
    }
    for (const list of lists) Object.assign(list, document.NextToken ? { continuedIn: file } : { ended: true });
    openList[kind] = document.NextToken ? [...lists].at(-1) : undefined;
  }

  function addDocument(document: unknown, file: string): void {
    if (!isObject(document)) throw invalidSave(file, "holds a value that is no Glue record");
    const pages = KINDS.flatMap((kind) => HOLDERS[kind].filter((key) => document[key]).map((key) => ({ kind, key })));
    for (const { kind, key } of pages) addPage(kind, document[key], document, file);
    if (pages.length > 0) return;
    // `--query TableList` and `jq` leave bare records.
    if (document.Values) add("partition", document, {}, file);
    else if (document.DatabaseName || document.StorageDescriptor) add("table", document, {}, file);
    else if (document.Name) add("database", document, {}, file);
    else throw invalidSave(file, "has an object with no TableList, Table, Partitions or DatabaseList");
  }

  for (const file of new Set(paths.flatMap(savedFiles))) {
    for (const document of savedDocuments(file).flat(2)) addDocument(document, file);
  }
  const tables = [...catalog.databases.values()].flatMap((database) => [...database.tables.values()]);
  catalog.emptyPartitions = emptyAnswers > 0 && emptyAnswers >= tables.filter(lacksPartitions).length;
  return catalog;
}

function lacksPartitions({ records: [saved], partitions }: SavedTable): boolean {
  if (partitions.length > 0 || !isObject(saved?.record)) return false;
  const { PartitionKeys: keys, Parameters: parameters } = saved.record;
  const projected = isObject(parameters) && textOf(parameters["projection.enabled"])?.toLowerCase() === "true";
  return Array.isArray(keys) && keys.length > 0 && !projected;
}

function entry<T>(map: Map<string, T>, key: string, create: () => NoInfer<T>): T {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}
