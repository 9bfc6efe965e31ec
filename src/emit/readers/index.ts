import type { Column } from "../../model/columns.ts";
import type { FileFormat } from "../../model/formats.ts";
import { avroReader } from "./avro.ts";
import { crawledCsvReader } from "./crawled-csv.ts";
import { crawledJsonReader } from "./crawled-json.ts";
import { csvReader } from "./csv.ts";
import { delimitedReader } from "./delimited.ts";
import { jsonReader } from "./json.ts";
import { mappedReader } from "./mapped-parquet.ts";
import { parquetReader } from "./parquet.ts";
import type { Reader } from "./reader.ts";
import { regexReader } from "./regex.ts";
import type { TextFiles } from "./text-files.ts";

/** The reader that fills `columns` from files of one format. */
export function readerFor(format: FileFormat, columns: readonly Column[], files: TextFiles = {}): Reader {
  switch (format.kind) {
    case "parquet":
      return parquetReader(format, columns);
    case "mapped-parquet":
      return mappedReader(format, columns);
    case "avro":
      return avroReader(format, columns);
    case "delimited":
      return delimitedReader(format, columns, files);
    case "csv":
      return csvReader(format, columns, files);
    case "json":
      return jsonReader(format, columns, files);
    case "regex":
      return regexReader(format, columns, files);
    case "crawled-csv":
      return crawledCsvReader(format, columns, files);
    case "crawled-json":
      return crawledJsonReader(format, columns, files);
  }
}
