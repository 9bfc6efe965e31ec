import { UnsupportedError } from "../model/errors.ts";
import { comparePaths, firstIndex } from "../model/path-order.ts";
import type { KeyValue } from "../model/snapshot.ts";
import { addTime, DAY, UNIT_LENGTHS } from "./calendar.ts";
import { type DateGrid, dateGrid } from "./date-grid.ts";
import { type DatePattern, datePattern } from "./date-pattern.ts";
import { type Domain, type KeySettings, listedDomain } from "./domain.ts";
import { escapePathName, unescapePathName } from "./hive-path.ts";
import { isTemporal, keyValue, timeOfText } from "./key-value.ts";

/** The most dates that are ever written out, which only formats that do not sort as text need. */
const MOST_LISTED = 200_000;
/** The most searches whose answers are kept. */
const MOST_REMEMBERED = 10_000;

/** Walks the grid from an index on, once for each text. */
function* stepsOf(grid: DateGrid, pattern: DatePattern, start: number): Iterable<[text: string, time: number]> {
  for (let index = start; index < grid.size; ) {
    const text = pattern.print(grid.at(index));
    yield [text, grid.at(index)];
    const skips = pattern.exact && index + 1 < grid.size && pattern.print(grid.at(index + 1)) === text;
    const end = skips ? grid.indexFrom(addTime(pattern.read(text) as number, 1, pattern.unit)) : 0;
    index = Math.max(index + 1, end);
  }
}

export function dateDomain(settings: KeySettings, now: number): Domain {
  const { key, escaped } = settings;
  const format = settings.required("format", "yyyy-MM-dd");
  const plain = datePattern(format);
  const pattern = datePattern(format, escaped);
  const grid = dateGrid(settings, plain, now);
  const temporal = isTemporal(key.type) && pattern.hasYear;
  const isIsoDate = format === "yyyy-MM-dd";

  function valueAt(text: string, timeOf: (text: string) => number | undefined): KeyValue {
    if (!temporal) return keyValue(escaped ? unescapePathName(text) : text, key.type);
    if (isIsoDate) return keyValue(text, key.type);
    const instant = new Date(timeOf(text) as number).toISOString();
    return keyValue(key.type.kind === "date" ? instant.slice(0, 10) : instant, key.type);
  }

  if (!pattern.exact) {
    if (grid.size > MOST_LISTED) {
      throw new UnsupportedError(
        "unsupported-projection",
        `The format ${JSON.stringify(format)} of ${key.name} does not name one time, so its dates must be written ` +
          `out, and there are over ${MOST_LISTED.toLocaleString("en-US")}. Narrow its range.`,
      );
    }
    const times = new Map<string, number>();
    for (const [text, time] of stepsOf(grid, pattern, 0)) if (!times.has(text)) times.set(text, time);
    return listedDomain(times.keys(), (text) => valueAt(text, (known) => times.get(known)));
  }

  const valueFor = (text: string) => valueAt(text, pattern.read);
  const textAt = (index: number) => (index < grid.size ? pattern.print(grid.at(index)) : undefined);

  function domainFrom(start: number): Domain {
    const span = start < grid.size ? grid.at(grid.size - 1) - grid.at(start) : 0;
    const size = Math.min(grid.size - start, Math.floor(span / (UNIT_LENGTHS[pattern.unit] ?? 28 * DAY)) + 2);
    let listed: Domain | undefined;

    function has(text: string): boolean {
      const time = pattern.read(text);
      return time !== undefined && textAt(Math.max(grid.indexFrom(time), start)) === text;
    }

    function* texts(): Iterable<string> {
      for (const [text] of stepsOf(grid, pattern, start)) yield text;
    }

    function textsFor(value: KeyValue): string[] {
      const time = temporal ? timeOfText(value ?? "") : undefined;
      if (time === undefined) {
        // A number has lost the zeros at its start.
        const spelt = escaped ? escapePathName(value ?? "") : (value ?? "");
        const spellings = new Set([spelt, spelt.padStart(pattern.widths[0], "0")]);
        return [...spellings].filter((text) => has(text) && valueFor(text) === value);
      }
      const found: string[] = [];
      for (const [text] of stepsOf(grid, pattern, Math.max(grid.indexFrom(time), start))) {
        if (valueFor(text) !== value) break;
        found.push(text);
      }
      return found;
    }

    // Below an injected key, the same dates are searched for again and again.
    const following = new Map<string, string | undefined>();
    function searched(path: string): string | undefined {
      const bound = path.slice(0, pattern.widths[1]);
      if (following.has(bound)) return following.get(bound);
      if (following.size > MOST_REMEMBERED) following.clear();
      const steps = firstIndex(grid.size - start, (index) => comparePaths(textAt(start + index) ?? "", bound) > 0);
      following.set(bound, textAt(start + steps));
      return following.get(bound);
    }
    const lookedUp = (bound: string) => {
      listed ??= listedDomain(texts(), valueFor);
      return listed.after?.(bound);
    };

    return {
      size,
      widths: pattern.widths,
      has,
      valueFor,
      textsFor,
      texts,
      after: pattern.sorts ? searched : size <= MOST_LISTED ? lookedUp : undefined,
      from: (time) => domainFrom(grid.indexFrom(time)),
    };
  }
  return domainFrom(0);
}
