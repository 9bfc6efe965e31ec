import type { CrawledFormat, KeyDecoding } from "../../../model/crawled-formats.ts";
import type { Note } from "../../../model/snapshot.ts";
import { settleFields } from "../../metadata/samples/column-types.ts";
import type { CsvSample } from "../../metadata/samples/csv-sample.ts";
import { TextFault } from "../../metadata/samples/head.ts";
import type { JsonSample } from "../../metadata/samples/json-sample.ts";
import { athenaFormat } from "./athena-format.ts";
import type { FileColumns } from "./file-columns.ts";

export type Sample = CsvSample | JsonSample;

/** Files with equal samples share one sample object, so the work here follows the distinct ones. */
interface SampledFile {
  readonly path: string;
  readonly content: Sample;
}

/**
 * Given more than two files for each thread, DuckDB's strict parser drops the rest of a file after a quote that is never
 * closed, without an error.
 */
const MAX_STRICT_FILES = 2;

/** The columns of text files of one kind, and how each file fills them. */
export function textTable(files: readonly SampledFile[]): FileColumns {
  const firstPaths = new Map<Sample, string>();
  for (const { path, content } of files) if (!firstPaths.has(content)) firstPaths.set(content, path);
  const samples = [...firstPaths.keys()];
  const [headed, bare] = [true, false].map((has) =>
    files.find(({ content }) => "headed" in content && content.headed === has),
  );
  if (headed && bare) {
    throw new TextFault(
      `${headed.path} has a header but ${bare.path} has none; give all files one, or declare the columns.`,
    );
  }
  const notes = remarkNotes(files);
  const profiles = [...firstPaths].map(([sample, path]) => ({
    path,
    separator: sample.kind === "csv" ? sample.layout.separator : undefined,
    fields: sample.kind === "json" ? sample.fields : sample.columns.map((column) => [column.name, column] as const),
  }));
  const { fields: columns, decodings } = settleFields(profiles, "", notes);

  const byLine =
    files.length > MAX_STRICT_FILES && samples.every((sample) => sample.kind === "csv" && sample.singleLines);
  // Where one file has `Total` as an ordinary value, the others may have it past their samples.
  const totalIsData = samples.some((sample) => sample.kind === "csv" && !sample.layout.totals);
  const distinct = new Map<string, { format: CrawledFormat }>();
  const readings = samples.map((sample, index) => {
    const format = formatFor(sample, decodings[index] as KeyDecoding[], { byLine, totalIsData });
    const key = JSON.stringify(format);
    const reading = distinct.get(key) ?? { format };
    distinct.set(key, reading);
    return [sample, reading] as const;
  });
  const formats = [...distinct.values()].map(({ format }) => format);
  const main = formats[0] as CrawledFormat;
  return {
    columns,
    format: { ...main, athena: athenaFormat(formats, samples) },
    readings: new Map(readings.filter(([, { format }]) => format !== main)),
    notes,
  };
}

/** What the table's other files mean for the reading of one. */
interface TableFacts {
  readonly byLine: boolean;
  readonly totalIsData: boolean;
}

function formatFor(sample: Sample, decodings: readonly KeyDecoding[], table: TableFacts): CrawledFormat {
  const packing = sample.compression && { compression: sample.compression };
  if (sample.kind === "json") {
    return { kind: "crawled-json", ...(sample.array && { array: true }), ...packing, fields: decodings };
  }
  const indexes = new Map(sample.columns.map(({ name, index }) => [name.toLowerCase(), index]));
  const fields = decodings.flatMap(({ keys: _keys, ...decoding }) => {
    const index = indexes.get(decoding.name);
    return index === undefined ? [] : [{ index, ...decoding }];
  });
  const { totals, ...layout } = sample.layout;
  return {
    kind: "crawled-csv",
    ...layout,
    ...((totals === "skipped" || !table.totalIsData) && { totals }),
    ...(table.byLine && { parser: "lines" }),
    ...packing,
    fields,
  };
}

function remarkNotes(files: readonly SampledFile[]): Note[] {
  const notes = new Map<string, Required<Note>>();
  for (const { path, content } of files) {
    for (const { code, text } of content.kind === "csv" ? content.remarks : []) {
      const note = notes.get(code) ?? { code, message: `${path} ${text}`, count: 0 };
      notes.set(code, { ...note, count: note.count + 1 });
    }
  }
  return [...notes.values()];
}
