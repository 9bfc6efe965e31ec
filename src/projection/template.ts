import { UnsupportedError } from "../model/errors.ts";
import { comparePaths, LAST_CHARACTER, sharedStart } from "../model/path-order.ts";
import type { KeyValue } from "../model/snapshot.ts";
import type { Domain } from "./domain.ts";

/** A placeholder and the fixed text after it. */
export interface Slot {
  readonly key: number;
  readonly tail: string;
}

/** The folders of a projection: `head`, then a text of each slot's key and that slot's tail. It ends in a slash. */
export interface Template {
  readonly head: string;
  readonly slots: readonly Slot[];
  /** One for each key. */
  readonly domains: readonly Domain[];
}

interface Match {
  readonly prefix: string;
  readonly values: readonly KeyValue[];
}

export const isInjected = (domain: Domain) => domain.size === Infinity;

/** Where a text of this domain that starts at `offset` must end at the latest. */
function lastEnd(domain: Domain, path: string, offset: number): number {
  const slash = isInjected(domain) ? path.indexOf("/", offset) : -1;
  return Math.min(offset + domain.widths[1], slash < 0 ? path.length : slash);
}

/**
 * Every partition whose folder holds this path. Substitution is textual, so there may be several: `${a}${b}` writes
 * `111` for 1 and 11, and for 11 and 1. Athena then reads the folder once for each.
 */
export function matchesOf({ head, slots, domains }: Template, path: string): Match[] {
  const matches: Match[] = [];
  const texts: (string | undefined)[] = [];

  function descend(index: number, offset: number): void {
    const slot = slots[index];
    if (!slot) {
      const values = domains.map((domain, key) => domain.valueFor(texts[key] as string));
      matches.push({ prefix: path.slice(0, offset), values });
      return;
    }
    const domain = domains[slot.key] as Domain;
    const earlier = texts[slot.key];
    for (let end = offset + domain.widths[0], last = lastEnd(domain, path, offset); end <= last; end++) {
      if (!path.startsWith(slot.tail, end)) continue;
      const text = path.slice(offset, end);
      if (earlier === undefined ? !domain.has(text) : earlier !== text) continue;
      texts[slot.key] = text;
      descend(index + 1, end + slot.tail.length);
    }
    texts[slot.key] = earlier;
  }

  if (path.startsWith(head)) descend(0, head.length);
  const guessed = (domain: Domain, key: number) =>
    isInjected(domain) && matches.some(({ values }) => values[key] !== matches[0]?.values[key]);
  if (matches.length > 1 && domains.some(guessed)) {
    throw new UnsupportedError(
      "ambiguous-projection",
      `The folder ${matches[0]?.prefix} can be split into injected values in more than one way. ` +
        "Give each injected key a folder of its own, or project it as an enum.",
    );
  }
  return matches;
}

/**
 * How far a listing that has reached `path` may jump: no partition has a file after `path` and up to the result.
 * Undefined where none has a file after `path` at all.
 */
export function seekIn({ head, slots, domains }: Template, path: string): string | undefined {
  /** This text and the least that can follow it, unless a longer text starts with it and might sort first. */
  function extended(index: number, text: string | undefined): string {
    const { key, tail } = slots[index] as Slot;
    if (text === undefined || domains[key]?.after?.(text)?.startsWith(text)) return text ?? "";
    return text + tail + least(index + 1);
  }

  function least(index: number): string {
    const domain = domains[slots[index]?.key ?? -1];
    return domain?.after && !domain.has("") ? extended(index, domain.after("")) : "";
  }

  function fromText(text: string, offset: number, next: number): string | undefined {
    if (path.startsWith(text, offset)) return fromSlot(next, offset + text.length);
    return comparePaths(path.slice(offset), text) < 0 ? path.slice(0, offset) + text + least(next) : undefined;
  }

  function fromSlot(index: number, offset: number): string | undefined {
    const slot = slots[index];
    if (!slot) return path;
    const domain = domains[slot.key] as Domain;
    const last = lastEnd(domain, path, offset);
    let best: string | undefined;
    if (domain.after) {
      const text = domain.after(path.slice(offset));
      if (text !== undefined) best = path.slice(0, offset) + extended(index, text);
    } else if (isInjected(domain) && path[last] === "/") {
      best = path.slice(0, last + 1) + LAST_CHARACTER;
    } else return path;
    for (let end = offset + domain.widths[0]; end <= last; end++) {
      const deeper = domain.has(path.slice(offset, end)) ? fromText(slot.tail, end, index + 1) : undefined;
      if (deeper !== undefined && (best === undefined || comparePaths(deeper, best) < 0)) best = deeper;
    }
    return best;
  }

  const target = domains.some(({ size }) => size === 0) ? undefined : fromText(head, 0, 0);
  return target !== undefined && comparePaths(target, path) < 0 ? path : target;
}

/** A key with more texts is taken to have no start that they share. */
const MOST_COMPARED = 1000;

/** The longest text that all of its folders are known to start with. */
export function startOf({ head, slots, domains }: Template): string {
  let start = head;
  for (const { key, tail } of slots) {
    const domain = domains[key] as Domain;
    const texts = domain.size <= MOST_COMPARED ? [...domain.texts()] : [];
    start += texts.reduce(sharedStart, texts[0] ?? "");
    if (texts.length !== 1) break;
    start += tail;
  }
  return start;
}
