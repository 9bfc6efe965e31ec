import type { StorageDescriptor } from "@aws-sdk/client-glue";
import type { Column } from "../../../../model/columns.ts";
import type { ErrorCode } from "../../../../model/error-codes.ts";
import { UnsupportedError } from "../../../../model/errors.ts";
import { FORMAT_TRAITS, traitsOf } from "../../../../model/format-traits.ts";
import type { FileFormat } from "../../../../model/formats.ts";
import { SERDES, type SerdeFormat } from "../../../../model/serde-classes.ts";
import { csvFormat, delimitedFormat, jsonFormat, regexFormat, type SerdeOptions } from "./options.ts";

type FormatMaker = (options: SerdeOptions, columns: readonly Column[]) => SerdeFormat;

const hiveJson: FormatMaker = (options, columns) => jsonFormat("hive", options, columns);

/** For each format, the SerDe classes that mean it. */
const READABLE: Record<SerdeFormat["kind"], Record<string, FormatMaker>> = {
  parquet: { [SERDES.parquet]: parquetFormat, "parquet.hive.serde.ParquetHiveSerDe": parquetFormat },
  avro: { [SERDES.avro]: () => ({ kind: "avro" }) },
  delimited: { [SERDES.delimited]: delimitedFormat },
  csv: { [SERDES.csv]: csvFormat },
  regex: { [SERDES.regex]: regexFormat, "org.apache.hadoop.hive.contrib.serde2.RegexSerDe": regexFormat },
  json: {
    [SERDES.openx]: (options, columns) => jsonFormat("openx", options, columns),
    [SERDES.hive]: hiveJson,
    "org.apache.hadoop.hive.serde2.JsonSerDe": hiveJson,
  },
};

const serdeName = (descriptor?: StorageDescriptor) => descriptor?.SerdeInfo?.SerializationLibrary?.trim() ?? "";
const KINDS = Object.keys(READABLE) as SerdeFormat["kind"][];
const kindOfSerde = (serde: string) => KINDS.find((kind) => Object.hasOwn(READABLE[kind], serde));

/** Whether a file's fields fill the columns in order, so that a partition's own types decide how they are parsed. */
export function goesByPosition(descriptor: StorageDescriptor | undefined): boolean {
  const kind = kindOfSerde(serdeName(descriptor));
  return kind !== undefined && FORMAT_TRAITS[kind].columnsBy === "position";
}

/** Tried on the input format, then on the SerDe. */
const UNREADABLE: readonly (readonly [RegExp, code: ErrorCode, reason: string])[] = [
  [/hoodie/i, "hudi", "A partition is in Hudi's format, so a listing would repeat rows; export it as Parquet"],
  [/\.orc\./i, "orc", "DuckDB has no ORC reader; copy the table to Parquet with Athena's CREATE TABLE AS"],
  [/ionhiveserde/i, "ion", "DuckDB has no Amazon Ion reader; copy the table to Parquet with Athena's CREATE TABLE AS"],
  [/GrokSerDe/, "grok", "Grok patterns are not translated; declare the table with RegexSerDe"],
  [/SequenceFile/, "sequence-file", "DuckDB has no SequenceFile reader; copy the table to Parquet"],
  [/RCFile/, "rcfile", "DuckDB has no RCFile reader; copy the table to Parquet"],
];

/** Input formats that hand a text SerDe one line at a time. */
const LINE_INPUT = /^$|\.(Symlink|Combine)?TextInputFormat$/;

/** How Athena would read the files of a table or partition. Throws UnsupportedError where we cannot do the same. */
export function formatOf(
  descriptor: StorageDescriptor,
  tableParameters: Readonly<Record<string, string>> | undefined,
  columns: readonly Column[],
): FileFormat {
  const input = descriptor.InputFormat?.trim() ?? "";
  const serde = serdeName(descriptor);
  const options = { ...descriptor.SerdeInfo?.Parameters, ...tableParameters };
  for (const [pattern, code, reason] of UNREADABLE) {
    if (pattern.test(input) || pattern.test(serde)) throw new UnsupportedError(code, `${reason}.`);
  }
  if (input.endsWith(".CloudTrailInputFormat") || serde === SERDES.cloudtrail)
    return jsonFormat("cloudtrail", options, columns);
  if (serde === "") {
    throw new UnsupportedError(
      "no-serde",
      "Glue names no SerDe, so the files' format is unknown; set one on the table.",
    );
  }
  const kind = kindOfSerde(serde);
  const format = kind && READABLE[kind][serde]?.(options, columns);
  if (!format) {
    throw new UnsupportedError(
      "unknown-serde",
      `There is no reader for the SerDe ${serde}; copy the table to Parquet.`,
    );
  }
  if (traitsOf(format).files === "text" && !LINE_INPUT.test(input)) {
    throw new UnsupportedError(
      "unknown-input-format",
      `The input format ${input} may not split files into lines; use TextInputFormat if they are plain text.`,
    );
  }
  return format;
}

function parquetFormat(options: SerdeOptions): SerdeFormat {
  const byIndex = options["parquet.column.index.access"]?.toLowerCase() === "true";
  return { kind: "parquet", ...(byIndex && { byIndex }) };
}
