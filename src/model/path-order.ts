/** Sorts after every character that a key is likely to hold, so `folder + LAST_CHARACTER` leaves that folder. */
export const LAST_CHARACTER = "\u{10FFFF}";

/** Surrogates stand for code points above U+FFFF, so they go after U+E000 to U+FFFF. */
function rank(unit: number): number {
  return unit < 0xd800 ? unit : unit < 0xe000 ? unit + 0x2000 : unit - 0x800;
}

/** How many UTF-16 units two paths share at their start. */
export function sharedLength(a: string, b: string): number {
  const length = Math.min(a.length, b.length);
  let index = 0;
  while (index < length && a.charCodeAt(index) === b.charCodeAt(index)) index++;
  return index;
}

/** S3's order, which is by UTF-8 bytes. JavaScript's `<` differs from it above U+FFFF. */
export function comparePaths(a: string, b: string): number {
  const index = sharedLength(a, b);
  if (index === a.length || index === b.length) return a.length - b.length;
  return rank(a.charCodeAt(index)) - rank(b.charCodeAt(index));
}

/** The first index below `size` that passes a test which, once true, stays true; `size` if none does. */
export function firstIndex(size: number, passes: (index: number) => boolean): number {
  let [low, high] = [0, size];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Where the first path after `path` stands in a sorted list. */
export function indexAfter(sorted: readonly string[], path: string): number {
  return firstIndex(sorted.length, (index) => comparePaths(sorted[index] as string, path) > 0);
}

/** What two paths share at their start, in whole characters. */
export function sharedStart(a: string, b: string): string {
  return a.slice(0, sharedLength(a, b)).replace(/[\ud800-\udbff]$/, "");
}
