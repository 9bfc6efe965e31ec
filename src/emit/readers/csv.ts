import { type Sql, sql, text } from "../../duckdb/sql.ts";
import type { Column } from "../../model/columns.ts";
import type { CsvFormat } from "../../model/formats.ts";
import { mark, plannedApart } from "./expressions.ts";
import { splitOpenCsv } from "./open-csv.ts";
import { quotedFields, splitPadded } from "./quoted-lines.ts";
import type { Reader } from "./reader.ts";
import { parseScalar } from "./scalars.ts";
import type { TextFiles } from "./text-files.ts";
import { fieldName, lineScan, recordScan } from "./text-scan.ts";

/** OpenCSVSerde, and Spark's CSV. */
export function csvReader(format: CsvFormat, columns: readonly Column[], files: TextFiles): Reader {
  const { spark } = format;
  const decode = ({ name, type }: Column, index: number): Sql => {
    const field = fieldName(index);
    if (spark) return parseScalar(sql`nullif(${field}, ${mark(spark.nullText)})`, type, { zones: true });
    const failAs = format.nullForInvalid ? undefined : name;
    return parseScalar(field, type, { zones: true, epochs: "millis", emptyIsNull: true, failAs });
  };
  const decoded = plannedApart(columns.map(decode));
  if (spark?.multiLine) return { ...recordScan(format, columns.length, files), columns: decoded };

  const quoting = { ...format, openCsv: !spark };
  const untidy = spark
    ? splitPadded(quoting, notClosed("set the table's multiLine option"))
    : splitOpenCsv(quoting, columns.length, notClosed("read the folder with --crawl"));
  // In a table of one column, a blank line is a row.
  const keepsBlank = !spark && columns.length === 1;
  return {
    ...lineScan(format, files, { keepsBlank }),
    layers: quotedFields(quoting, columns.length, untidy, keepsBlank),
    columns: decoded,
  };
}

function notClosed(forLineBreaks: string): Sql {
  const advice = text(`"; correct the file. If its fields hold line breaks, ${forLineBreaks}.`);
  return sql`error(filename || ' has a quote that is not closed on its line, or is misplaced, in "' || left(line, 80) || ${advice})`;
}
