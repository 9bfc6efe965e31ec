import type { Column } from "../model/columns.ts";
import { dateTokens } from "../model/date-tokens.ts";
import { CatalogError } from "../model/errors.ts";
import { datePattern } from "./date-pattern.ts";

/** A Firehose prefix as Athena's partition projection. */
export interface FirehoseProjection {
  /** The folder above the first expression. */
  readonly location: string;
  readonly keys: readonly Column[];
  readonly properties: Readonly<Record<string, string>>;
}

type Token =
  | { readonly kind: "text"; readonly text: string }
  /** One field of a timestamp pattern, such as `MM`. */
  | { readonly kind: "time"; readonly text: string }
  /** A value that only a listing can tell. `text` names it. */
  | { readonly kind: "value"; readonly text: string };

interface Key {
  readonly name: string;
  readonly kind: "string" | "date" | "int";
  readonly settings: Readonly<Record<string, string>>;
}

const DEFAULT_TIME = "!{timestamp:yyyy/MM/dd/HH}/";
/** Integer keys cannot end at NOW. Athena scans at most a million partitions, which hours to this year stay below. */
const LAST_YEAR = 2060;

/** By pattern: the key's name unless the prefix gives one, and its range. A year's range starts with the table. */
const TIME_FIELDS: readonly (readonly [RegExp, name: string, range?: string])[] = [
  [/^(yyyy|uuuu)$/, "year"],
  [/^MM?$/, "month", "1,12"],
  [/^dd?$/, "day", "1,31"],
  [/^HH?$/, "hour", "0,23"],
  [/^mm?$/, "minute", "0,59"],
  [/^ss?$/, "second", "0,59"],
  [/^YYYY$/, "week_year"],
  [/^(yy|uu)$/, "short_year", "0,99"],
  [/^ww?$/, "week", "1,53"],
  [/^D{1,3}$/, "day_of_year", "1,366"],
  [/^hh?$/, "clock_hour", "1,12"],
  [/^QQ?$/, "quarter", "1,4"],
];
/** The first so many of `TIME_FIELDS` spell a time when they stand together. */
const CALENDAR_FIELDS = 6;

const FIREHOSE_VALUES = new Map([
  ["random-string", "random_string"],
  ["error-output-type", "error_output_type"],
]);

const invalid = (fault: string) => new CatalogError("invalid-prefix", fault);
const fieldOf = ({ text }: Token) => TIME_FIELDS.findIndex(([pattern]) => pattern.test(text));

/**
 * The keys and projection of a prefix that includes its bucket. `since` is the first day with data, in epoch
 * milliseconds. A thrown message continues the sentence "The prefix ...".
 *
 * @example
 * firehoseProjection("s3://logs/year=!{timestamp:yyyy}/", since).keys // [{ name: "year", type: { kind: "int" } }]
 */
export function firehoseProjection(prefix: string, since: number): FirehoseProjection {
  if (prefix.includes("${")) throw invalid("has ${...}, which is Athena's syntax; Firehose writes !{timestamp:yyyy}.");
  // Firehose appends the hour to a prefix that has no timestamp, unless it is partitioned dynamically.
  const whole = /!\{(timestamp|partitionKeyFrom\w+):/.test(prefix) ? prefix : prefix + DEFAULT_TIME;
  // The object's name follows directly, so a random string at the end is just the start of that.
  const tokens = tokenise(whole.replace(/(?<=\/)(!\{firehose:random-string\}\/?)+$/, ""));
  if (!tokens.at(-1)?.text.endsWith("/")) {
    throw invalid("does not end in a slash, so its last part starts each file's name; end it at the last slash.");
  }

  const keys = new Map<string, Key>();
  let template = "";
  for (let at = 0; at < tokens.length; ) {
    const token = tokens[at] as Token;
    const run = token.kind === "time" ? timeRun(tokens.slice(at)) : [token];
    at += run.length;
    if (token.kind === "text") template += token.text;
    else template += `\${${register(keys, keyOf(run, /(?:^|\/)([\w-]+)=$/.exec(template)?.[1], since))}}`;
  }
  const settings = [...keys].flatMap(([name, key]) =>
    Object.entries(key.settings).map(([setting, value]) => [`projection.${name}.${setting}`, value]),
  );
  return {
    location: template.slice(0, template.lastIndexOf("/", template.indexOf("${")) + 1),
    keys: [...keys].map(([name, { kind }]) => ({ name, type: { kind } })),
    properties: {
      "projection.enabled": "true",
      ...Object.fromEntries(settings),
      "storage.location.template": template,
    },
  };
}

function tokenise(prefix: string): Token[] {
  const tokens: Token[] = [];
  const pieces = prefix.split(/!\{([^}]*)\}/).flatMap((piece, index): Token[] => {
    if (index % 2 === 1) return expression(piece);
    if (piece.includes("!{")) throw invalid("has a !{ that is never closed; add the }.");
    return [{ kind: "text", text: piece }];
  });
  for (const token of pieces.filter(({ text }) => text !== "")) {
    const last = tokens.at(-1);
    if (token.kind === "text" && last?.kind === "text") tokens.splice(-1, 1, { ...last, text: last.text + token.text });
    else tokens.push(token);
  }
  return tokens;
}

function expression(body: string): Token[] {
  const [, namespace, value = ""] = /^(\w+):(.+)$/s.exec(body) ?? [];
  if (namespace === "partitionKeyFromQuery" || namespace === "partitionKeyFromLambda") {
    return [{ kind: "value", text: value }];
  }
  const name = namespace === "firehose" && FIREHOSE_VALUES.get(value);
  if (name) return [{ kind: "value", text: name }];
  if (namespace !== "timestamp") {
    throw invalid(`has !{${body}}; use timestamp, partitionKeyFromQuery, partitionKeyFromLambda or firehose.`);
  }
  return dateTokens(value).map(({ kind, text }): Token => {
    if (kind === "sign" && text === "'") throw invalid(`has a quote that is never closed in !{${body}}.`);
    if (kind !== "letters") return { kind: "text", text };
    if (fieldOf({ kind: "time", text }) >= 0) return { kind: "time", text };
    throw invalid(`has ${text} in !{${body}}, which is no numeric field; put plain text in single quotes.`);
  });
}

/** The tokens that make one key: fields that follow on and together spell a time, or else the first field alone. */
function timeRun(tokens: readonly Token[]): Token[] {
  const end = tokens.findIndex(({ kind, text }) => kind === "value" || text.includes("="));
  const adjacent = tokens.slice(0, end < 0 ? undefined : end);
  for (let length = adjacent.length; length > 1; length--) {
    const run = adjacent.slice(0, length);
    const fields = run.filter(({ kind }) => kind === "time").map(fieldOf);
    const spellsTime = fields.length <= CALENDAR_FIELDS && fields.sort().every((field, index) => field === index);
    if (spellsTime && run.at(-1)?.kind === "time") return run;
  }
  return tokens.slice(0, 1);
}

function keyOf(run: readonly Token[], given: string | undefined, since: number): Key {
  const [first] = run as [Token];
  if (first.kind === "value") return { name: given ?? first.text, kind: "string", settings: { type: "injected" } };
  if (run.length === 1) {
    const [, name = "", range = `${new Date(since).getUTCFullYear()},${LAST_YEAR}`] = TIME_FIELDS[fieldOf(first)] ?? [];
    const digits = String(first.text.length);
    return {
      name: given ?? name,
      kind: "int",
      settings: { type: "integer", range, ...(digits !== "1" && { digits }) },
    };
  }
  const quote = (text: string) => (/^[-/_.: ]+$/.test(text) ? text : `'${text.replaceAll("'", "''")}'`);
  const format = run.map(({ kind, text }) => (kind === "time" ? text : quote(text))).join("");
  const pattern = datePattern(format);
  // A stream's own time zone may be ahead of UTC, in which Athena takes NOW.
  const range = `${pattern.print(since)},NOW+14HOURS`;
  return {
    name: given ?? "dt",
    // Athena reads a date key only from ISO folders.
    kind: format === "yyyy-MM-dd" ? "date" : "string",
    settings: { type: "date", format, range, interval: "1", "interval.unit": pattern.unit },
  };
}

/** The key's name in the table. An expression that stands twice is one key; two that only share a name are two. */
function register(keys: Map<string, Key>, key: Key): string {
  const base = key.name.toLowerCase().replace(/\W+/g, "_");
  const isOther = (name: string) =>
    keys.has(name) && (key.name === "random_string" || JSON.stringify(keys.get(name)) !== JSON.stringify(key));
  let name = base;
  for (let copy = 2; isOther(name); copy++) name = `${base}_${copy}`;
  keys.set(name, key);
  return name;
}
