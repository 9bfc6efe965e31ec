// What a catalog remembers of the build that made it. It is stored: docs/catalog.md describes it.

import { resolve } from "node:path";
import { absolutePath } from "../config/settings.ts";
import { holdsAwsKeys } from "../model/location.ts";
import type { FillOptions } from "./fill.ts";

/** Which Glue catalog was read. All is absent without live Glue, and an id is absent where AWS did not tell it. */
export interface Origin {
  /** The caller's account. */
  readonly account?: string;
  readonly region?: string;
  /** The account that owns the catalog. */
  readonly catalog?: string;
}

/** A build's options as plain JSON. */
export type RecordedOptions = Readonly<Record<string, unknown>>;

export interface BuiltWith {
  readonly origin: Origin;
  readonly options: RecordedOptions;
}

/**
 * These concern one run or one machine. Every other option is recorded, is replayed by `refresh`, and makes a rebuild
 * write every table anew when it changes.
 */
// biome-ignore format: grouped by subject
const NOT_RECORDED = new Set([
  "out", "format", "versioned", "dryRun", "allowDrop", "config", "json", "verbose", "waitFor", "waitTimeout",
  "maxAge", "refreshSince", "settle", "cache", "cacheDir", "concurrency", "requestTimeout", "maxAttempts",
  "signal", "onProgress", "glueClient", "s3Client",
]);

/** Also catches what a program passes along by spreading its own settings into ours. */
const CREDENTIAL_NAME = /credential|secret(?!s$)|token|password|access_?key/i;

/** Recorded as absolute paths, so that `refresh` finds them from any folder. */
const PATH_OPTIONS = new Set(["glueJson", "crawl", "catalogDb", "sql", "mirrorTo"]);

/** They say which tables the catalog is of. A build that is held back for changing them does not get them recorded. */
const ORIGIN_OPTIONS = ["include", "region", "profile", "catalogId", "endpointUrl"];

export function recordOptions(options: FillOptions): RecordedOptions {
  const entries = Object.entries(options)
    .filter(([key, value]) => !NOT_RECORDED.has(key) && !CREDENTIAL_NAME.test(key) && isPlain(value))
    .map(([key, value]) => [key, PATH_OPTIONS.has(key) ? absolute(value) : value])
    .sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.parse(JSON.stringify(Object.fromEntries(entries), withoutAwsKeys));
}

function isPlain(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return true;
  return Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
}

function absolute(paths: unknown): unknown {
  if (Array.isArray(paths)) return paths.map(absolute);
  return typeof paths === "string" ? absolutePath(paths, resolve()) : paths;
}

/** A location that holds keys fails its table, and must not be stored either. It may follow the `=` of a --path-map. */
function withoutAwsKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "string") return value;
  return value.replace(/s3[an]?:\/\/[^@]*@/i, (start) => (holdsAwsKeys(start) ? "s3://" : start));
}

/** The recorded options, under whatever the caller of `refresh` gave. */
export function replayOptions({ origin, options }: BuiltWith, given: FillOptions): FillOptions {
  const recorded = options as FillOptions;
  const hasOwnIdentity = given.credentials || given.glueClient || given.s3Client;
  return {
    ...recorded,
    region: origin.region ?? recorded.region,
    profile: hasOwnIdentity ? undefined : recorded.profile,
    declared: recorded.declared && { ...recorded.declared, placeOf: () => "the catalog's record of its configuration" },
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
  };
}

/** How the catalog that was read differs from the one before, each as in "the region is b, not a". */
export function originChanges(before: Origin, now: Origin): string[] {
  return (["account", "catalog", "region"] as const)
    .filter((part) => before[part] && now[part] && before[part] !== now[part])
    .filter((part) => part !== "catalog" || before.catalog !== before.account || now.catalog !== now.account)
    .map((part) => `the ${part} is ${now[part]}, not ${before[part]}`);
}

/** The same for `--include`, whose order does not matter. */
export function includeChanges(before: RecordedOptions, now: RecordedOptions): string[] {
  const [was, is] = [before, now].map(({ include }) => [...new Set(include as string[] | undefined)].sort());
  if (JSON.stringify(was) === JSON.stringify(is)) return [];
  const spell = (patterns: string[] = []) => patterns.map((pattern) => `'${pattern}'`).join(" ") || "none";
  return [`--include is ${spell(is)}, where it was ${spell(was)}`];
}

/** This build's record, but with the origin of the earlier one. */
export function withOriginOf(before: BuiltWith, now: BuiltWith): BuiltWith {
  const earlier = Object.fromEntries(ORIGIN_OPTIONS.map((key) => [key, before.options[key]]));
  return { origin: before.origin, options: { ...now.options, ...earlier } };
}
