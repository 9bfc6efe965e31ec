import type { Column } from "../../../../model/columns.ts";
import { UnsupportedError } from "../../../../model/errors.ts";
import type { CsvFormat, FileFormat } from "../../../../model/formats.ts";
import { assertJsonDepth, encodingOption, isTrue, type SerdeOptions, unsupportedOption } from "./options.ts";

/** Options that we follow, or that change no value read. Any other could, so it stops the table. */
const KNOWN = new Set(
  `path serialization.format compression mergeschema inferschema samplingratio encoding charset
   header sep delimiter quote escape nullvalue quoteall escapequotes ignorenullfields`.split(/\s+/),
);

/** The format of a table that only Spark's own record describes. `options` are its SerDe parameters. */
export function sparkFormatOf(
  provider: string,
  options: SerdeOptions = {},
  columns: readonly Column[] = [],
): FileFormat {
  const kind = provider.toLowerCase();
  if (kind === "parquet" || kind === "avro") return { kind };
  if (kind !== "csv" && kind !== "json") {
    throw new UnsupportedError(
      kind === "orc" || kind === "hudi" ? kind : "spark-provider",
      `There is no reader for Spark's ${provider} tables; write the table as Parquet or Delta.`,
    );
  }
  const lowered = Object.fromEntries(Object.entries(options).map(([key, value]) => [key.toLowerCase(), value]));
  const unknown = Object.keys(lowered).find((key) => !KNOWN.has(key) && !(kind === "csv" && key === "multiline"));
  if (unknown) throw unsupportedOption(`Spark's ${kind} option ${unknown} is not followed; write the table as Parquet`);
  const encoding = encodingOption("encoding", lowered.encoding ?? lowered.charset);
  if (kind === "csv") return { ...sparkCsv(lowered), ...encoding };
  assertJsonDepth(columns);
  return { kind, dialect: "openx", ignoreMalformed: true, nullForInvalid: true, ...encoding };
}

function sparkCsv(options: SerdeOptions): CsvFormat {
  const separator = (options.sep ?? options.delimiter ?? ",").replace("\\t", "\t");
  const { quote = '"', escape: escapeChar = "\\" } = options;
  if ([separator, quote, escapeChar].some((character) => character.length !== 1)) {
    throw unsupportedOption("Spark's sep, quote and escape must be one character each; write the table as Parquet");
  }
  if (isTrue(options.multiline) && escapeChar !== quote) {
    throw unsupportedOption(
      "DuckDB cannot read Spark's multiLine CSV safely unless its escape is its quote; write it so, or as Parquet",
    );
  }
  return {
    kind: "csv",
    separator,
    quote,
    escape: escapeChar,
    spark: { nullText: options.nullvalue ?? "", ...(isTrue(options.multiline) && { multiLine: true }) },
    nullForInvalid: true,
    ...(isTrue(options.header) && { headerLines: 1 }),
  };
}
