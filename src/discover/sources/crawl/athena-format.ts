import type { CrawledFormat, Decoding } from "../../../model/crawled-formats.ts";
import type { SpellingName } from "../../../model/spellings.ts";
import type { Sample } from "./text-table.ts";

/** What each SerDe parses as we do. OpenCSVSerde wants dates and times as counts from 1970. */
const OPEN_CSV: readonly SpellingName[] = ["boolean", "integer", "number"];
const LAZY_SIMPLE: readonly SpellingName[] = [...OPEN_CSV, "date", "timestamp"];
const OPENX: readonly SpellingName[] = [...LAZY_SIMPLE, "json-number", "iso-timestamp", "zoned-timestamp"];

/** The SerDe that gives the same rows for these samples, or why there is none. */
export function athenaFormat(formats: readonly CrawledFormat[], samples: readonly Sample[]): CrawledFormat["athena"] {
  const none = (what: string) => ({ kind: "none", reason: `its files have ${what}` }) as const;
  const [format, another] = formats as [CrawledFormat, ...CrawledFormat[]];
  if (another) return none("different separators, columns or spellings, and a SerDe reads all files one way");
  if (format.compression) return none("extensions that do not tell their compression");
  const oddity = samples.find((sample) => sample.unlikeAthena)?.unlikeAthena;
  if (oddity) return none(`${oddity}, which Athena reads differently`);

  const csv = samples.filter((sample) => sample.kind === "csv");
  const quoted = csv.some((sample) => sample.quoted);
  const known = format.kind === "crawled-json" ? OPENX : quoted ? OPEN_CSV : LAZY_SIMPLE;
  const foreign = format.fields.flatMap((field) => foreignSpellings(field, known))[0];
  const quoteOddity = quoted ? (csv.find((sample) => sample.unlikeOpenCsv)?.unlikeOpenCsv ?? foreign) : undefined;
  if (quoteOddity)
    return none(`quotes and ${quoteOddity}, and OpenCSVSerde, which quotes need, reads those differently`);
  if (foreign) return none(`${foreign}, which Athena's SerDes do not parse`);

  if (format.kind === "crawled-json") return { kind: "json", dialect: "openx" };
  const { separator, skipLines: headerLines } = format;
  return quoted
    ? { kind: "csv", separator, quote: '"', escape: "\\", headerLines }
    : { kind: "delimited", delimiters: [separator, "\x02", "\x03"], nullText: "", headerLines };
}

function foreignSpellings({ spelling, nulls, element, fields = [] }: Decoding, known: readonly string[]): string[] {
  if (nulls) return [`${nulls[0]} for NULL`];
  if (spelling) return known.includes(spelling) ? [] : [`${spelling.replaceAll("-", " ")} values`];
  return (element ? [element] : fields).flatMap((inner) => foreignSpellings(inner, known));
}
