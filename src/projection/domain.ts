import type { Column } from "../model/columns.ts";
import { isText } from "../model/columns.ts";
import { CatalogError } from "../model/errors.ts";
import { comparePaths, indexAfter } from "../model/path-order.ts";
import type { KeyValue } from "../model/snapshot.ts";
import { escapePathName, unescapePathName } from "./hive-path.ts";
import { keyValue, tryKeyValue } from "./key-value.ts";

/** The texts that one projected key may put into a path. It is asked about them, and need never list them. */
export interface Domain {
  /** At least as many as its texts; infinite for an injected key. */
  readonly size: number;
  /** The least and the greatest length of a text. */
  readonly widths: readonly [number, number];
  has(text: string): boolean;
  /** The column's value for one of its texts. */
  valueFor(text: string): KeyValue;
  /** The texts that give this value. Undefined where only a listing can tell. */
  textsFor(value: KeyValue): string[] | undefined;
  /** In the order of the range. An injected key yields none. */
  texts(): Iterable<string>;
  /** The least text that sorts after this string. Absent where that cannot be told. */
  readonly after?: (bound: string) => string | undefined;
  /** For dates: at least the texts of this time and later. */
  readonly from?: (time: number) => Domain;
}

/** What a domain is made from. */
export interface KeySettings {
  readonly key: Column;
  /** Without a template, values are escaped as Hive does. */
  readonly escaped: boolean;
  /** The property `projection.<key>.<name>`. */
  optional(name: string): string | undefined;
  required(name: string, example: string): string;
  /** An error about that property. */
  invalid(name: string, fault: string): CatalogError;
}

export function invalidProjection(message: string): CatalogError {
  return new CatalogError("invalid-projection", message);
}

export function boundsOf(settings: KeySettings, example: string): [string, string] {
  const range = settings.required("range", example);
  const [low, high, ...more] = range.split(",");
  if (low !== undefined && high !== undefined && more.length === 0) return [low, high];
  const count = high === undefined ? "one bound" : `${2 + more.length} bounds`;
  throw settings.invalid("range", `has ${count} (${JSON.stringify(range)}); give two, such as "${example}"`);
}

export function wholeNumber(settings: KeySettings, name: string, least: bigint, most: bigint): bigint | undefined {
  const text = settings.optional(name)?.trim();
  if (!text) return undefined;
  if (/^\+?\d+$/.test(text) && BigInt(text) >= least && BigInt(text) <= most) return BigInt(text);
  throw settings.invalid(name, `is ${JSON.stringify(text)}; give a whole number from ${least} to ${most}`);
}

/** A domain of just these texts. */
export function listedDomain(listed: Iterable<string>, valueFor: Domain["valueFor"]): Domain {
  const texts = new Set(listed);
  const sorted = [...texts].sort(comparePaths);
  const width = (pick: typeof Math.min) => sorted.reduce((so, text) => pick(so, text.length), sorted[0]?.length ?? 0);
  let byValue: Map<KeyValue, string[]> | undefined;
  return {
    size: texts.size,
    widths: [width(Math.min), width(Math.max)],
    has: (text) => texts.has(text),
    valueFor,
    textsFor(value) {
      if (!byValue) {
        byValue = new Map();
        for (const text of texts) byValue.set(valueFor(text), [...(byValue.get(valueFor(text)) ?? []), text]);
      }
      return byValue.get(value) ?? [];
    },
    texts: () => texts,
    after: (bound) => sorted[indexAfter(sorted, bound)],
  };
}

export function enumDomain({ key, escaped, required }: KeySettings): Domain {
  const values = required("values", "eu,us").split(",");
  if (!escaped) return listedDomain(values, (text) => keyValue(text, key.type));
  return listedDomain(values.map(escapePathName), (text) => keyValue(unescapePathName(text), key.type));
}

/** Other names that start with `_` or `.` are kept: Athena reads them when asked, and random ids do start so. */
const WORK_FOLDER = /^(_temporary|_delta_log|_spark_metadata|_symlink_format_manifest|\.(hive|spark)-staging.*)$/;
const LONGEST_KEY = 1024;

/** Whatever one folder name holds. */
export function injectedDomain({ key, escaped }: KeySettings): Domain {
  const rawOf = escaped ? unescapePathName : (text: string) => text;
  const valueFor = (text: string) => keyValue(rawOf(text), key.type);
  const has = (text: string) =>
    text !== "" &&
    !text.includes("/") &&
    (escaped || !WORK_FOLDER.test(text)) &&
    tryKeyValue(rawOf(text), key.type) !== undefined;
  function textsFor(value: KeyValue): string[] | undefined {
    // These have several spellings: `7` and `07`, `a:b` and `a%3Ab`, Hive's two NULLs.
    if (value === null || !isText(key.type) || (escaped && /[^\w.-]/.test(value))) return undefined;
    return has(value) ? [value] : [];
  }
  return { size: Infinity, widths: [1, LONGEST_KEY], has, valueFor, textsFor, texts: () => [] };
}
