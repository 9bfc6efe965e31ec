import { dateTokens } from "../../../../model/date-tokens.ts";
import { UnsupportedError } from "../../../../model/errors.ts";
import type { TimestampFormat } from "../../../../model/formats.ts";

/** Runs of one Joda pattern letter that strptime reads alike. Two-digit years are left out: the centuries differ. */
const FIELDS: readonly (readonly [RegExp, string])[] = [
  [/^(y|y{3,4}|Y|Y{3,4})$/, "%Y"],
  [/^M{1,2}$/, "%m"],
  [/^MMM$/, "%b"],
  [/^M{4,}$/, "%B"],
  [/^d{1,2}$/, "%d"],
  [/^D{1,3}$/, "%j"],
  [/^E{1,3}$/, "%a"],
  [/^E{4,}$/, "%A"],
  [/^H{1,2}$/, "%H"],
  [/^h{1,2}$/, "%I"],
  [/^a+$/, "%p"],
  [/^m{1,2}$/, "%M"],
  [/^s{1,2}$/, "%S"],
  [/^S{1,6}$/, "%f"],
  [/^S{7,9}$/, "%n"],
  [/^Z{1,2}$/, "%z"],
];

/** Translates `timestamp.formats`: Joda patterns between commas. */
export function timestampFormats(list: string): TimestampFormat[] {
  return list
    .split(/(?<!\\),/)
    .map((joda) => joda.replaceAll("\\,", ","))
    .filter((joda) => joda !== "")
    .map((joda) => (joda.toLowerCase() === "millis" ? { joda } : { joda, strptime: strptimeOf(joda) }));
}

function strptimeOf(joda: string): string {
  const pieces = dateTokens(joda).map(({ kind, text }) => {
    if (kind !== "letters") return text.replaceAll("%", "%%");
    const field = FIELDS.find(([letters]) => letters.test(text));
    if (field) return field[1];
    throw new UnsupportedError(
      "unsupported-timestamp-format",
      `timestamp.formats has "${text}" in ${JSON.stringify(joda)}, which DuckDB cannot parse alike; declare the column as string and remove that format.`,
    );
  });
  return pieces.join("");
}
