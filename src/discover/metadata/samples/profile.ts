import { type Convention, SPELLINGS, type SpellingName } from "../../../model/spellings.ts";

/** What one file's sample shows of one column. With no member, it showed no value. */
export interface Profile {
  /** The spellings that every value fits. None means text. */
  readonly fits?: readonly SpellingName[];
  /** A value that has two meanings, or that keeps a column of numbers or dates as text. */
  readonly doubt?: string;
  readonly nulls?: readonly string[];
  readonly element?: Profile;
  readonly fields?: readonly (readonly [key: string, profile: Profile])[];
}

export const MAX_COLUMNS = 10_000;
/** A JSON object with more keys is a map, and stays JSON text. */
export const MAX_FIELDS = 200;

const ALL = Object.keys(SPELLINGS) as SpellingName[];
export const CSV_SPELLINGS = ALL.filter((name) => name !== "json-number");
export const TIME_SPELLINGS = ALL.filter((name) => /^(date|timestamp)/.test(SPELLINGS[name].type));

const TESTS = new Map(
  ALL.map((name) => {
    const { pattern, unless } = SPELLINGS[name];
    return [name, new RegExp(`^${unless ? `(?!.*${unless})` : ""}(?:${pattern})$`, "i")];
  }),
);

/** No number or date is longer, and the patterns need not be tried on what is. */
const MAX_VALUE_LENGTH = 64;
export const NULL_WORDS = new Set(["NULL", "null", "\\N", "NA", "N/A", "n/a"]);
/** Amounts with a sign, bracket or unit that we do not read, and dates with two-digit years. */
const NEARLY_TYPED = /^([(−$€£¥]-?[\d.,]+\)?|-?\d[\d.,]*( ?[%€]|-)|\d{1,2}([-/]\d{1,2}[-/]|\.\d\d\.)\d\d)$/;

export function fitsSpelling(value: string, name: SpellingName): boolean {
  return value.length <= MAX_VALUE_LENGTH && (TESTS.get(name) as RegExp).test(value);
}

export function isTyped(value: string, candidates: readonly SpellingName[] = CSV_SPELLINGS): boolean {
  return candidates.some((name) => fitsSpelling(value, name));
}

/** The profile of a column's values, none of them empty. */
export function profileOf(all: readonly string[], candidates: readonly SpellingName[]): Profile {
  const distinct = [...new Set(all)];
  const nulls = distinct.filter((value) => NULL_WORDS.has(value)).sort();
  const values = distinct.filter((value) => !NULL_WORDS.has(value));
  const marked = nulls.length > 0 ? { nulls } : {};
  if (values.length === 0) return marked;
  const fits = candidates.filter((name) => values.every((value) => fitsSpelling(value, name)));
  if (fits.length === 0) return { fits, doubt: firstUntyped(values, candidates) };
  const twoWays = conventionsOf(fits).length > 1;
  return { fits, ...marked, ...(twoWays && { doubt: values.find((value) => /\d\D/.test(value)) }) };
}

/** Where most values are numbers or dates, the first that is not. Digits alone are a code, and rightly text. */
function firstUntyped(values: readonly string[], candidates: readonly SpellingName[]): string | undefined {
  const some = values.slice(0, 50);
  const typed = some.filter((value) => isTyped(value, candidates));
  const nearly = some.filter((value) => NEARLY_TYPED.test(value));
  if ((typed.length + nearly.length) * 2 < some.length) return undefined;
  const score = (name: SpellingName) => typed.filter((value) => fitsSpelling(value, name)).length;
  const likeliest = candidates.reduce((best, name) => (score(name) > score(best) ? name : best));
  return values.find((value) => !fitsSpelling(value, likeliest) && !/^\+?\d+$/.test(value))?.slice(0, 100);
}

/** The conventions under which the values can be read; none where they need no convention. */
export function conventionsOf(fits: readonly SpellingName[] = []): Convention[] {
  const assumed = fits.map((name) => SPELLINGS[name].assumes);
  return assumed.includes(undefined) ? [] : [...new Set(assumed as Convention[])];
}

/**
 * Reads values with two meanings, such as 01/02/2024, as their neighbours prove them to be meant. `given` counts as
 * proven too.
 */
export function settleConventions<P extends Profile>(profiles: readonly P[], given?: Convention): P[] {
  const proven = new Set(
    profiles.map(({ fits }) => conventionsOf(fits)).flatMap((found) => (found.length === 1 ? found : [])),
  );
  if (given) proven.add(given);
  return profiles.map((profile) => {
    const open = conventionsOf(profile.fits);
    const [meant, rival] = open.filter((convention) => proven.has(convention));
    if (open.length < 2 || !meant || rival) return profile;
    return { ...profile, doubt: undefined, fits: profile.fits?.filter((name) => SPELLINGS[name].assumes === meant) };
  });
}
