import type { Column, ColumnType } from "../../../../model/columns.ts";
import { UnsupportedError } from "../../../../model/errors.ts";
import type { CsvFormat, DelimitedFormat, JsonFormat, LineFormat, RegexFormat } from "../../../../model/formats.ts";
import { translateRegex } from "./regex.ts";
import { timestampFormats } from "./timestamps.ts";

/** A SerDe's parameters, overlaid by its table's. */
export type SerdeOptions = Readonly<Record<string, string | undefined>>;

/** LazySimpleSerDe has a delimiter for this many depths, the row's own included. */
const DELIMITED_DEPTHS = 8;
/** Each level of a JSON column doubles the time to plan a query. */
const JSON_DEPTHS = 10;

export function delimitedFormat(options: SerdeOptions, columns: readonly Column[]): DelimitedFormat {
  const lines = lineFormat(options);
  const byte = (fallback: string, ...keys: string[]) => {
    const key = keys.find((candidate) => options[candidate] !== undefined);
    return key === undefined ? fallback : (byteOption(key, options[key] ?? "", lines) ?? fallback);
  };
  const tooDeep = columns.find((column) => !column.hidden && delimitersNeeded(column.type) >= DELIMITED_DEPTHS);
  if (tooDeep) {
    throw new UnsupportedError(
      "unsupported-column",
      `Column ${tooDeep.name} nests deeper than LazySimpleSerDe's ${DELIMITED_DEPTHS} delimiters; store the table as Parquet or JSON.`,
    );
  }
  return {
    kind: "delimited",
    ...lines,
    delimiters: [
      byte("\x01", "field.delim", "serialization.format"),
      byte("\x02", "collection.delim", "colelction.delim"),
      byte("\x03", "mapkey.delim"),
    ],
    ...(options["escape.delim"] !== undefined && { escape: byte("\\", "escape.delim") }),
    nullText: options["serialization.null.format"] ?? "\\N",
    ...(isTrue(options["serialization.last.column.takes.rest"]) && { lastTakesRest: true }),
    ...timestampOptions(options),
  };
}

export function csvFormat(options: SerdeOptions, columns: readonly Column[]): CsvFormat {
  assertFlat("OpenCSVSerde", columns);
  const separator = options.separatorChar?.[0] ?? ",";
  const quote = options.quoteChar?.[0] ?? '"';
  const given = options.escapeChar?.[0];
  // Hive takes a double quote here for "not set", and its parser's own default is the backslash.
  const escapeChar = given === undefined || given === '"' ? "\\" : given;
  if (new Set([separator, quote, escapeChar]).size < 3) {
    throw unsupportedOption("separatorChar, quoteChar and escapeChar must differ; Athena refuses this table too");
  }
  if (/[^\0-\x7f]/.test(quote + escapeChar)) {
    throw unsupportedOption("DuckDB takes only an ASCII quoteChar and escapeChar; copy the table to Parquet");
  }
  return { kind: "csv", ...lineFormat(options), separator, quote, escape: escapeChar, ...invalidDataOption(options) };
}

export function jsonFormat(
  dialect: JsonFormat["dialect"],
  options: SerdeOptions,
  columns: readonly Column[],
): JsonFormat {
  assertJsonDepth(columns);
  if (dialect === "cloudtrail") return { kind: "json", dialect, ...invalidDataOption(options) };
  const common = {
    kind: "json",
    dialect,
    ...lineFormat(options),
    ...(isTrue(options["ignore.malformed.json"]) && { ignoreMalformed: true }),
    ...invalidDataOption(options),
    ...timestampOptions(options),
  } as const;
  if (dialect === "hive") return common;
  const mappings = Object.keys(options)
    .filter((key) => key.startsWith("mapping."))
    .sort()
    .map((key) => [key.slice("mapping.".length).toLowerCase(), options[key] ?? ""] as const);
  return {
    ...common,
    ...(!isTrue(options["case.insensitive"] ?? "true") && { caseSensitive: true }),
    ...(mappings.length > 0 && { mappings }),
    ...(isTrue(options["dots.in.keys"]) && { dotsInKeys: true }),
  };
}

export function regexFormat(options: SerdeOptions, columns: readonly Column[]): RegexFormat {
  assertFlat("RegexSerDe", columns);
  const java = options["input.regex"];
  if (!java) throw unsupportedOption("RegexSerDe has no input.regex; set that SerDe parameter");
  const ignoreCase = isTrue(options["input.regex.case.insensitive"]);
  return { kind: "regex", ...lineFormat(options), java, ...translateRegex(java), ...(ignoreCase && { ignoreCase }) };
}

export function isTrue(value: string | undefined): boolean {
  return value?.toLowerCase() === "true";
}

export function unsupportedOption(reason: string): UnsupportedError {
  return new UnsupportedError("unsupported-serde-option", `${reason}.`);
}

export function encodingOption(key: string, charset = "UTF-8"): LineFormat {
  if (/^(utf-?8|(us-)?ascii)$/i.test(charset.trim())) return {};
  if (/^(iso[-_]?8859[-_]1|latin-?1)$/i.test(charset.trim())) return { encoding: "latin-1" };
  throw unsupportedOption(`${key} is ${charset}, and only UTF-8 and ISO-8859-1 are read; convert the files`);
}

function assertFlat(reader: string, columns: readonly Column[]): void {
  const nested = columns.find((column) => !column.hidden && delimitersNeeded(column.type) > 0);
  if (!nested) return;
  throw new UnsupportedError(
    "unsupported-column",
    `${reader} cannot hold the ${nested.type.kind} column ${nested.name}; declare it as string.`,
  );
}

function lineFormat(options: SerdeOptions): LineFormat {
  if (lineCount(options, "skip.footer.line.count") > 0) {
    throw unsupportedOption(
      "skip.footer.line.count is set, and DuckDB cannot leave out a file's last lines; remove it and filter the footer in SQL",
    );
  }
  const headerLines = lineCount(options, "skip.header.line.count");
  return {
    ...(headerLines > 0 && { headerLines }),
    ...encodingOption("serialization.encoding", options["serialization.encoding"]),
  };
}

function lineCount(options: SerdeOptions, key: string): number {
  const value = options[key]?.trim() ?? "0";
  if (/^\+?\d{1,9}$/.test(value)) return Number(value);
  throw unsupportedOption(`${key} is ${JSON.stringify(value)}; set it to a number of lines`);
}

/** A number from -128 to 127 is a byte's code; of any other text the first character counts. */
function byteOption(key: string, value: string, { encoding }: LineFormat): string | undefined {
  if (value === "") return undefined;
  const number = /^[+-]?\d+$/.test(value) ? Number(value) : Number.NaN;
  const code = (number >= -128 && number <= 127 ? number : value.charCodeAt(0)) & 0xff;
  if (code > 127 && encoding === undefined) {
    throw unsupportedOption(
      `${key} is the byte ${code}, which cannot stand alone in UTF-8; set serialization.encoding to ISO-8859-1 if the files are in that`,
    );
  }
  return String.fromCharCode(code);
}

function delimitersNeeded(type: ColumnType): number {
  if (type.kind === "array") return 1 + delimitersNeeded(type.element);
  if (type.kind === "map") return 2 + delimitersNeeded(type.value);
  if (type.kind === "struct") return 1 + Math.max(0, ...type.fields.map((field) => delimitersNeeded(field.type)));
  return 0;
}

export function assertJsonDepth(columns: readonly Column[]): void {
  const tooDeep = columns.find((column) => !column.hidden && jsonDepth(column.type) > JSON_DEPTHS);
  if (!tooDeep) return;
  throw new UnsupportedError(
    "unsupported-column",
    `Column ${tooDeep.name} nests more than ${JSON_DEPTHS} levels deep, which DuckDB takes too long to plan for JSON; declare its deepest parts as string.`,
  );
}

/** An array or map of structs is one level. */
function jsonDepth(type: ColumnType): number {
  if (type.kind === "struct") return 1 + Math.max(0, ...type.fields.map((field) => jsonDepth(field.type)));
  const inner = type.kind === "array" ? type.element : type.kind === "map" ? type.value : undefined;
  return inner ? jsonDepth(inner) + (inner.kind === "struct" ? 0 : 1) : 0;
}

function invalidDataOption(options: SerdeOptions): { nullForInvalid?: boolean } {
  return isTrue(options["use.null.for.invalid.data"]) ? { nullForInvalid: true } : {};
}

function timestampOptions(options: SerdeOptions): Pick<JsonFormat, "timestampFormats"> {
  const list = options["timestamp.formats"];
  return list ? { timestampFormats: timestampFormats(list) } : {};
}
