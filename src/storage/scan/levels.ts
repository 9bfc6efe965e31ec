import { comparePaths, indexAfter, sharedLength } from "../../model/path-order.ts";

/** A range ends on a part of a page, so shorter ones than this waste too much. */
export const MIN_RANGE_PAGES = 3;

/** What a range has read so far, and where it ends. */
export interface Progress {
  /** The cut that it started from. */
  readonly start: string;
  readonly firstPath: string;
  readonly pages: number;
  /** Its latest page, of two paths or more. */
  readonly paths: readonly string[];
  readonly until: string | undefined;
}

/** One way to divide the rest of a range: prefixes that follow one another, such as the months of a year. */
export interface Level {
  /** The first holds the range's latest path. */
  readonly prefixes: readonly string[];
  /** How many pages each of the others seems to hold. */
  readonly pagesEach: number;
  /** How many seem to be left in the first. Infinite where it holds the whole latest page and so may hold any number. */
  readonly pagesLeft: number;
  /** The prefixes are known to hold objects, and are no mere guess. */
  readonly certain: boolean;
}

/** A level of prefixes that are known to exist: partitions' locations, or the folders that a shallow listing gave. */
export function levelAmong(sorted: readonly string[], { firstPath, pages, paths, until }: Progress): Level {
  const [first = "", last = ""] = [paths[0], paths.at(-1)];
  const next = indexAfter(sorted, last);
  const current = sorted[next - 1];
  const holdsLast = current !== undefined && last.startsWith(current);
  const holdsPage = holdsLast && first.startsWith(current);
  const passed = next - indexAfter(sorted, firstPath);
  return {
    prefixes: [
      holdsLast ? current : last,
      ...sorted.slice(next, until === undefined ? undefined : indexAfter(sorted, until)),
    ],
    pagesEach: passed > 0 ? pages / passed : holdsPage ? MIN_RANGE_PAGES : 1,
    pagesLeft: holdsPage ? Infinity : 0,
    certain: true,
  };
}

const DIGITS = "0123456789";
const CHARACTER_CLASSES = [DIGITS, "ABCDEF", "GHIJKLMNOPQRSTUVWXYZ", "abcdef", "ghijklmnopqrstuvwxyz"];

/** The characters that names seem to be made of, judged by where a page's paths begin to differ. */
function alphabetOf(paths: readonly string[], position: number): string[] {
  const columns = [position, position + 1].map((index) => new Set(paths.map((path) => path.charAt(index))));
  const seen = columns.flatMap((column) => (column.size > 1 ? [...column] : [])).filter(Boolean);
  const classes = CHARACTER_CLASSES.filter(
    (characters) => [...characters].filter((one) => seen.includes(one)).length > 1,
  );
  const others = seen.filter((character) => character > "z" && character < "\ud800");
  return [...new Set([...classes.join(""), ...others])].sort(comparePaths);
}

const DATE =
  /(?<!\d)((?:19|20)\d\d)\D{0,8}(0[1-9]|1[0-2])(?:\D{0,8}([0-3]\d)(?:\D{0,8}([0-2]\d)(?:\D{0,8}([0-5]\d)(?:\D?([0-5]\d))?)?)?)?(?!\d)/d;
/** For each group of `DATE`, from the year to the second. */
const GREATEST = ["", "2039", "12", "31", "23", "59", "59"];

/** The greatest digit for each position in a date, since most of the decimal numbers between two dates are none. */
function dateLimits(path: string): Map<number, number> {
  const limits = new Map<number, number>();
  DATE.exec(path)?.indices?.forEach((span, group) => {
    const greatest = GREATEST[group] ?? "";
    for (let index = 0; span && index < greatest.length; index++) {
      limits.set(span[0] + index, path.startsWith(greatest.slice(0, index), span[0]) ? Number(greatest[index]) : 9);
    }
  });
  return limits;
}

/** How many digits to cut at: four of a hash tell millions of names apart, and twelve of a time span its years. */
const MAX_LEVELS = { random: 4, decimal: 12 };
/** Digits after this many add nothing to the measure of a page. */
const MEASURED_DIGITS = 8;

/**
 * Levels for names that no folder divides, coarsest first. It reads a name as a number, such as a hash, a counter
 * or a time, and guesses that the names go on as densely as the latest page.
 */
export function levelsOfNames(folder: string, { start, paths, until }: Progress): Level[] {
  // The later half, since a page often starts with a few names of another shape.
  const half = paths.slice(Math.floor((paths.length - 1) / 2));
  const [first = "", last = ""] = [half[0], half.at(-1)];
  const varyAt = sharedLength(first, last);
  const alphabet = alphabetOf(half, varyAt);
  const random = alphabet.length > DIGITS.length;
  const limits = random ? new Map<number, number>() : dateLimits(last);
  const digit = (path: string, position: number) => alphabet.indexOf(path.charAt(position));
  const radix = (position: number) => (limits.get(position) ?? alphabet.length - 1) + 1;

  const fixedByEnd = until === undefined ? 0 : sharedLength(last, until);
  const firstFree = Math.max(folder.length, fixedByEnd);
  const maxLevels = random ? MAX_LEVELS.random : MAX_LEVELS.decimal;
  const positions: number[] = [];
  for (let position = varyAt; position >= firstFree && positions.length < maxLevels; position--) {
    if (digit(last, position) >= 0) positions.unshift(position);
    else if (random) break;
  }

  // How far a page reaches, which is twice as far as its half, in steps of the first digit that differs.
  let width = 0;
  for (let position = varyAt, scale = 1; position < varyAt + MEASURED_DIGITS; position++) {
    if (digit(last, position) < 0) continue;
    if (position > varyAt) scale /= radix(position);
    width += 2 * (digit(last, position) - digit(first, position)) * scale;
  }
  // Hashes are spread evenly, so a page among the lowest of them proves that the higher ones follow.
  const hashed = random && [...last.slice(positions[0], varyAt)].every((character) => character === alphabet[0]);
  const levels: Level[] = [];
  let [pagesEach, pagesLeft] = [width > 0 ? 1 / width : 1, 0];
  for (const position of positions.toReversed()) {
    const stem = last.slice(0, position);
    const prefixes = alphabet
      .slice(digit(last, position), radix(position))
      .map((character) => stem + character)
      .filter((prefix) => until === undefined || comparePaths(prefix, until) < 0);
    const varies = hashed || limits.has(position) || [varyAt, sharedLength(start, last), fixedByEnd].includes(position);
    // Where nothing shows that the digit varies, one range takes all its other values.
    levels.unshift({ prefixes: varies ? prefixes : prefixes.slice(0, 2), pagesEach, pagesLeft, certain: hashed });
    pagesLeft += Math.max(prefixes.length - 1, 0) * pagesEach;
    pagesEach *= radix(position);
  }
  // Names that start with other words may follow.
  const head = last.slice(0, positions[0] ?? varyAt).replace(/[\ud800-\udbff]$/, "");
  if (/[\p{L}\p{N}]/u.test(head.slice(firstFree))) {
    levels.unshift({ prefixes: [head, head], pagesEach: MIN_RANGE_PAGES, pagesLeft: Infinity, certain: false });
  }
  return levels;
}
