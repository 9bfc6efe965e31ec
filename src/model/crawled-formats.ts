import type { TextCodec } from "./codecs.ts";
import type { CsvFormat, DelimitedFormat, JsonFormat } from "./formats.ts";
import type { SpellingName } from "./spellings.ts";

/** How a piece of text becomes a value of its column's type. With no member, the text is the value. */
export interface Decoding {
  readonly spelling?: SpellingName;
  /** Words that mean NULL, such as `NA`. */
  readonly nulls?: readonly string[];
  /** For a JSON array. */
  readonly element?: Decoding;
  /** For a JSON object. */
  readonly fields?: readonly KeyDecoding[];
}

export interface NamedDecoding extends Decoding {
  /** The column or struct field that it fills, in lower case. */
  readonly name: string;
}

export interface KeyDecoding extends NamedDecoding {
  /** The key in every letter case that was seen. */
  readonly keys: readonly string[];
}

interface CrawledText {
  /** Set only where the file's extension does not tell. */
  readonly compression?: TextCodec;
  /** On the table's format alone: the SerDe that gives the same rows, or why none does. */
  readonly athena?: DelimitedFormat | CsvFormat | JsonFormat | { readonly kind: "none"; readonly reason: string };
}

/** Where the rows and fields of a delimited file are. */
export interface CsvLayout {
  readonly separator: string;
  readonly escape: string;
  /** Physical lines above the first row: titles and the header. */
  readonly skipLines: number;
  readonly width: number;
  /**
   * Where DuckDB's strict parser will not do. With `lines`, each line is a row that SQL cuts into fields. With
   * `lenient`, fields may span lines, so SQL first finds the rows in the whole file, which must be small.
   */
  readonly parser?: "lines" | "lenient";
  /** The lines above the first row are several, and end in CRLF. */
  readonly skipsCrlf?: boolean;
  /**
   * The cells of the header, trimmed and with A-Z in lower case. Set where the reader can know it again, and so notice
   * a file that has since been given another.
   */
  readonly header?: readonly string[];
  /** A row that has only some of the header's names is data: the sample had such a row, or there is one name. */
  readonly onlyWholeHeader?: true;
  /**
   * What becomes of a row labelled as a total. It is `skipped` where the sample had one that added up, and `refused`
   * where the sample had none. If absent, it is data.
   */
  readonly totals?: "skipped" | "refused";
}

/** Delimited text whose layout and types were found from a sample. A value that does not fit is an error. */
export interface CrawledCsvFormat extends CrawledText, CsvLayout {
  readonly kind: "crawled-csv";
  /** `index` is the place in a row. A column that is not here is NULL. */
  readonly fields: readonly (NamedDecoding & { readonly index: number })[];
}

/** JSON objects whose keys and types were found from a sample. A key or value that does not fit is an error. */
export interface CrawledJsonFormat extends CrawledText {
  readonly kind: "crawled-json";
  /** The file is one array of objects. */
  readonly array?: boolean;
  readonly fields: readonly KeyDecoding[];
}

/** A row is labelled as a total if its first value matches this, in any letter case, and is among its first cells. */
export const TOTALS_LABEL = " *(grand |sub[- ]?)?totals?:? *";
export const TOTALS_LABEL_CELLS = 3;

/** Headers are compared without these characters, which a sample and DuckDB do not unescape alike. */
export const UNCOMPARED_IN_HEADER = '["\\\\\\p{Cc}]';
const UNCOMPARED = new RegExp(UNCOMPARED_IN_HEADER, "gu");

/** A cell of a header, as it is compared. */
export function comparedName(cell: string): string {
  return cell.replace(UNCOMPARED, "");
}

export const LINE_END = /\r\n?|\n/;

/** How many physical lines these cells stand on. */
export function linesOf(cells: readonly string[]): number {
  return cells.join().split(LINE_END).length;
}

/** A row that holds this many of the header's names is taken for a header. */
export function namesOfAHeader(header: readonly string[]): number {
  return Math.max(2, Math.ceil(new Set(header.filter(Boolean)).size / 2));
}

export type CrawledFormat = CrawledCsvFormat | CrawledJsonFormat;
