import { z } from "zod";
import { checkSection, mapping, sectionError, text, yesOrNo } from "../../../config/check-section.ts";
import type { Column } from "../../../model/columns.ts";
import type { TableDefinition } from "../../../model/definition.ts";
import { CatalogError } from "../../../model/errors.ts";
import type { FileFormat } from "../../../model/formats.ts";
import { parseHiveType, repeatedName } from "../../../model/hive-types.ts";
import { asFolder, isS3, normaliseLocation, splitS3 } from "../../../model/location.ts";
import { firehoseProjection } from "../../../projection/firehose-prefix.ts";
import { tryKeyValue } from "../../../projection/key-value.ts";
import type { DeclaredTables } from "../source-kinds.ts";

/** A table as the configuration file gives it. What it leaves out is learnt from the files. */
export type Declaration = Omit<TableDefinition, "columns" | "format"> & {
  readonly columns?: readonly Column[];
  readonly format?: FileFormat;
};

/** The year in which Firehose was launched. */
const DEFAULT_SINCE = "2015-01-01";

const filled = text.pipe(z.string().min(1));
const ENTRY = mapping({
  name: filled,
  database: filled.default("main"),
  comment: text.optional(),
  prefix: filled.optional(),
  location: filled.optional(),
  since: text.optional(),
  format: z.enum(["parquet", "json", "csv"]).optional(),
  separator: text.refine((value) => value.length === 1, 'should be one character, such as ";" or "\\t".').optional(),
  header: yesOrNo.optional(),
  columns: z
    .union([z.record(z.string(), filled), z.array(mapping({ name: filled, type: filled, comment: text.optional() }))])
    .optional(),
});
type Entry = z.infer<typeof ENTRY>;
type Fault = (path: readonly PropertyKey[], fault: string) => Error;

/** Checks the `tables` section, and throws a UsageError that names the place of the first mistake. */
export function readDeclarations({ section, placeOf, baseFolder }: DeclaredTables): Declaration[] {
  return checkSection(z.array(ENTRY), section, ["tables"], placeOf).map((entry, index) => {
    const fault: Fault = (path, message) => sectionError(placeOf, ["tables", index, ...path], message);
    const { database, name, comment } = entry;
    const columns = columnsOf(entry, fault);
    const place = placeOfTable(entry, baseFolder, fault);
    return {
      source: "config",
      database,
      name,
      ...(comment && { comment }),
      ...place,
      columns,
      format: formatOf(entry, fault),
    };
  });
}

function reported<T>(work: () => T, fault: (message: string) => Error): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof CatalogError ? fault(error.message) : error;
  }
}

function placeOfTable(
  { prefix, location, since }: Entry,
  baseFolder: string,
  fault: Fault,
): Pick<TableDefinition, "location" | "keys" | "layout"> {
  const [key, written] = prefix === undefined ? ["location", location] : ["prefix", prefix];
  if (written === undefined || (prefix !== undefined && location !== undefined)) {
    throw fault([], "needs either a Firehose prefix or a plain location, and not both.");
  }
  const path = reported(
    () => normaliseLocation(written, baseFolder),
    (message) => fault([key], `is wrong. ${message}`),
  );
  if (prefix === undefined) {
    if (path.includes("!{")) throw fault([key], "holds a Firehose expression; give it as the prefix.");
    if (since !== undefined) throw fault(["since"], "goes with a prefix; a location has no partitions.");
    return { location: path, keys: [], layout: { kind: "unpartitioned" } };
  }
  const day = tryKeyValue(since ?? DEFAULT_SINCE, { kind: "date" });
  if (!day) throw fault(["since"], `should be a day such as 2026-03-14, not ${JSON.stringify(since)}.`);
  const whole = isS3(path) && splitS3(path).key === "" ? asFolder(path) : path;
  const { properties, ...rest } = reported(
    () => firehoseProjection(whole, Date.parse(day)),
    (message) => fault([key], message),
  );
  return { ...rest, layout: { kind: "projected", properties } };
}

function columnsOf({ columns: given }: Entry, fault: Fault): Column[] | undefined {
  if (given === undefined) return undefined;
  const entries = Array.isArray(given) ? given : Object.entries(given).map(([name, type]) => ({ name, type }));
  if (entries.length === 0) throw fault(["columns"], "is empty; leave it out to take the columns from the files.");
  // JavaScript moves keys that are numbers to the front, and CSV goes by position.
  if (!Array.isArray(given) && entries.some(({ name }) => /^\d+$/.test(name))) {
    throw fault(["columns"], "has a number for a name; write the columns as a list of name and type.");
  }
  const columns = entries.map((column, index) => {
    const path = ["columns", ...(Array.isArray(given) ? [index, "type"] : [column.name])];
    return {
      ...column,
      type: reported(
        () => parseHiveType(column.type),
        (message) => fault(path, `is no Hive type. ${message}`),
      ),
    };
  });
  const twice = repeatedName(columns);
  if (twice !== undefined) throw fault(["columns"], `has ${twice} twice; names match in any letter case.`);
  return columns;
}

/** With columns given, files are read as Athena's SerDes read them. */
function formatOf({ format, columns, separator, header }: Entry, fault: Fault): FileFormat | undefined {
  if ((separator !== undefined || header !== undefined) && (format !== "csv" || !columns)) {
    const key = separator === undefined ? "header" : "separator";
    throw fault([key], "goes with format: csv and columns; without columns it is found from the files.");
  }
  if (format === "parquet") return { kind: "parquet" };
  if (format === "json") return { kind: "json", dialect: "openx" };
  if (format === undefined) return undefined;
  return { kind: "csv", separator: separator ?? ",", quote: '"', escape: "\\", ...(header && { headerLines: 1 }) };
}
