import type { CrawledFormat } from "./crawled-formats.ts";
import type { FileFormat, JsonFormat, LineFormat, TimestampFormat } from "./formats.ts";
import type { MappedFormat } from "./origins.ts";

export const SERDES = {
  parquet: "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
  avro: "org.apache.hadoop.hive.serde2.avro.AvroSerDe",
  delimited: "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
  csv: "org.apache.hadoop.hive.serde2.OpenCSVSerde",
  regex: "org.apache.hadoop.hive.serde2.RegexSerDe",
  openx: "org.openx.data.jsonserde.JsonSerDe",
  hive: "org.apache.hive.hcatalog.data.JsonSerDe",
  cloudtrail: "com.amazon.emr.hive.serde.CloudTrailSerde",
} as const;

/** What a Glue record says about a format. */
export interface Serde {
  readonly inputFormat: string;
  readonly outputFormat: string;
  readonly serde: string;
  readonly serdeParameters: Readonly<Record<string, string>>;
  readonly tableParameters: Readonly<Record<string, string>>;
}

type Settings = Readonly<Record<string, string | number | boolean | undefined>>;

const HIVE_IO = "org.apache.hadoop.hive.ql.io";

/** The formats that a Glue record can declare. */
export type SerdeFormat = Exclude<FileFormat, CrawledFormat | MappedFormat>;

/** The reverse of `formatOf`. */
export function serdeOf(format: SerdeFormat): Serde {
  switch (format.kind) {
    case "parquet":
      return binarySerde(SERDES.parquet, "parquet.MapredParquet", { "parquet.column.index.access": format.byIndex });
    case "avro":
      return binarySerde(SERDES.avro, "avro.AvroContainer", {});
    case "delimited":
      return textSerde(SERDES.delimited, format, {
        "field.delim": byteCode(format.delimiters[0]),
        "collection.delim": format.delimiters[1] === "\x02" ? undefined : byteCode(format.delimiters[1]),
        "mapkey.delim": format.delimiters[2] === "\x03" ? undefined : byteCode(format.delimiters[2]),
        "escape.delim": format.escape && byteCode(format.escape),
        "serialization.null.format": format.nullText === "\\N" ? undefined : format.nullText,
        "serialization.last.column.takes.rest": format.lastTakesRest,
        "timestamp.formats": jodaList(format.timestampFormats),
      });
    case "csv":
      return textSerde(SERDES.csv, format, {
        separatorChar: format.separator,
        quoteChar: format.quote,
        escapeChar: format.escape,
      });
    case "regex":
      return textSerde(SERDES.regex, format, {
        "input.regex": format.java,
        "input.regex.case.insensitive": format.ignoreCase,
      });
    case "json":
      return jsonSerde(format);
  }
}

function jsonSerde(format: JsonFormat): Serde {
  const serde = textSerde(SERDES[format.dialect], format, {
    "case.insensitive": format.caseSensitive ? false : undefined,
    "dots.in.keys": format.dotsInKeys,
    "ignore.malformed.json": format.ignoreMalformed,
    "timestamp.formats": jodaList(format.timestampFormats),
    ...Object.fromEntries(format.mappings?.map(([column, key]) => [`mapping.${column}`, key]) ?? []),
  });
  if (format.dialect !== "cloudtrail") return serde;
  return { ...serde, inputFormat: "com.amazon.emr.cloudtrail.CloudTrailInputFormat" };
}

function binarySerde(serde: string, io: string, settings: Settings): Serde {
  const [inputFormat, outputFormat] = [`${HIVE_IO}.${io}InputFormat`, `${HIVE_IO}.${io}OutputFormat`];
  return { inputFormat, outputFormat, serde, serdeParameters: parameters(settings), tableParameters: {} };
}

function textSerde(serde: string, format: LineFormat & { nullForInvalid?: boolean }, settings: Settings): Serde {
  return {
    inputFormat: "org.apache.hadoop.mapred.TextInputFormat",
    outputFormat: `${HIVE_IO}.HiveIgnoreKeyTextOutputFormat`,
    serde,
    serdeParameters: parameters({ ...settings, "serialization.encoding": format.encoding && "ISO-8859-1" }),
    tableParameters: parameters({
      "skip.header.line.count": format.headerLines,
      "use.null.for.invalid.data": format.nullForInvalid,
    }),
  };
}

function parameters(settings: Settings): Record<string, string> {
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([key, value]) => [key, String(value)]));
}

/** A digit would be taken for a byte code, so it is written as one. */
function byteCode(character: string): string {
  return /[\d\0]/.test(character) ? String(character.charCodeAt(0)) : character;
}

function jodaList(formats: readonly TimestampFormat[] | undefined): string | undefined {
  return formats?.map(({ joda }) => joda.replaceAll(",", "\\,")).join(",");
}
