import { messageOf } from "../../../model/errors.ts";
import { endOfJson } from "../../../model/json.ts";
import { type Head, TextFault } from "./head.ts";
import { fitsSpelling, MAX_FIELDS, type Profile, profileOf, TIME_SPELLINGS } from "./profile.ts";

/** What the start of one JSON file shows. */
export interface JsonSample {
  readonly kind: "json";
  readonly array: boolean;
  readonly compression?: Head["compression"];
  readonly fields: NonNullable<Profile["fields"]>;
  /** Something that Athena's SerDes read differently. */
  readonly unlikeAthena?: string;
}

/** Below this depth, values stay JSON text. */
const MAX_DEPTH = 16;

/** Marks a number that was parsed as text, since `JSON.parse` would round it and drop the point of 1.0. */
const NUMBER_MARK = "\uffff#";
const STRING = String.raw`"[^"\\]*(?:\\[\s\S][^"\\]*)*(?:"|\\?$)`;
const STRING_OR_NUMBER = new RegExp(
  String.raw`${STRING}|-?(?:(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|Infinity)|NaN`,
  "g",
);

type JsonObject = Readonly<Record<string, unknown>>;

/** Nothing where the sample is too short to hold a record. */
export function sampleJson(head: Head): JsonSample | undefined {
  const array = /^\s*\[/.test(head.text);
  const records: JsonObject[] = [];
  let oneALine = !array;
  for (const { start, end, gap } of recordSpans(head, array)) {
    const record = head.text.slice(start, end);
    oneALine &&= !record.includes("\n") && (records.length === 0 || /^\r?\n$/.test(gap));
    try {
      const marked = record.replace(STRING_OR_NUMBER, (token) =>
        token[0] === '"' ? token : `"${NUMBER_MARK}${token}"`,
      );
      records.push(JSON.parse(marked));
    } catch (cause) {
      const reason = messageOf(cause).replace(/( in JSON)? at position .*|, .*is not valid JSON$/s, "");
      throw faultAt(head, start, `a record that is not JSON (${reason})`);
    }
  }
  const fields = fieldsOf(records, 0);
  if (fields.length === 0) return undefined;
  const unlikeAthena = oneALine ? undefined : "records that are not one on each line";
  return { kind: "json", array, compression: head.compression, fields, unlikeAthena };
}

/** Where each whole object lies, and the text between it and the one before. */
function* recordSpans(head: Head, array: boolean): Generator<{ start: number; end: number; gap: string }> {
  const { text } = head;
  const between = array ? /\s*,?\s*/y : /\s*/y;
  let end: number | undefined = array ? text.indexOf("[") + 1 : 0;
  while (end !== undefined) {
    between.lastIndex = end;
    const gap: string = between.exec(text)?.[0] ?? "";
    const start: number = end + gap.length;
    if (start === text.length && !(array && head.whole)) return;
    if (text[start] !== "{") {
      if (array && /^\]\s*$/.test(text.slice(start))) return;
      throw faultAt(head, start, `${JSON.stringify(text.slice(start, start + 20))} where a JSON object should start`);
    }
    end = endOfJson(text, start);
    if (end !== undefined) yield { start, end, gap };
    else if (head.whole) throw faultAt(head, start, "a record that never ends");
  }
}

function faultAt({ text }: Head, offset: number, fault: string): TextFault {
  return new TextFault(`has, on line ${text.slice(0, offset).split("\n").length}, ${fault}; mend or remove that line.`);
}

function fieldsOf(objects: readonly JsonObject[], depth: number): JsonSample["fields"] {
  const byKey = new Map<string, unknown[]>();
  for (const object of objects) {
    if (hasTwinKeys(object)) {
      throw new TextFault("has an object whose keys differ only in letter case, as DuckDB's names cannot; rename one.");
    }
    for (const key of Object.keys(object)) {
      if (!byKey.has(key)) byKey.set(key, []);
      byKey.get(key)?.push(object[key]);
    }
  }
  return [...byKey].map(([key, values]) => [key, profileOfJson(values, depth + 1)]);
}

function profileOfJson(all: readonly unknown[], depth: number): Profile {
  const values = all.filter((value) => value !== null);
  if (values.length === 0) return {};
  if (values.every((value) => typeof value === "boolean")) return { fits: ["boolean"] };
  if (values.every((value) => typeof value === "string")) return profileOfScalars(values);
  if (depth >= MAX_DEPTH) return { fits: [] };
  if (values.every((value) => Array.isArray(value))) return { element: profileOfJson(values.flat(), depth + 1) };
  if (values.some((value) => typeof value !== "object" || Array.isArray(value))) return { fits: [] };
  const objects = values as JsonObject[];
  const keys = new Set(objects.flatMap((object) => Object.keys(object)));
  return keys.size > MAX_FIELDS || objects.some(hasTwinKeys) ? { fits: [] } : { fields: fieldsOf(objects, depth) };
}

function hasTwinKeys(object: JsonObject): boolean {
  const keys = Object.keys(object);
  return new Set(keys.map((key) => key.toLowerCase())).size < keys.length;
}

function profileOfScalars(values: readonly string[]): Profile {
  const word = values.find((value) => !value.startsWith(NUMBER_MARK));
  if (word === undefined) {
    const numbers = values.map((value) => value.slice(NUMBER_MARK.length));
    const spellings = ["integer", "json-number"] as const;
    const fits = spellings.filter((name) => numbers.every((number) => fitsSpelling(number, name)));
    const tooLong = fits.length === 0 ? numbers.find((number) => !fitsSpelling(number, "json-number")) : undefined;
    return { fits, doubt: tooLong?.slice(0, 100) };
  }
  if (values.some((value) => value.startsWith(NUMBER_MARK))) return { fits: [], doubt: word.slice(0, 100) };
  return profileOf(values, TIME_SPELLINGS);
}
