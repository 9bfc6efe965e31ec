// Cuts a table's sources into copies, keeping as many of the existing copies as it can.
import type { Copy } from "../../model/mirror.ts";
import { comparePaths } from "../../model/path-order.ts";
import type { Source } from "./sources.ts";

/** A copy in the mirror's folder, with the ids of the sources whose rows it holds. */
export interface StoredCopy extends Copy {
  readonly sources: readonly string[];
}

export interface PlannedCopy {
  readonly sources: Source[];
  /** The existing copy that holds exactly these sources. Without one, a new copy is written. */
  readonly kept?: StoredCopy;
}

export interface Plan {
  readonly copies: readonly PlannedCopy[];
  /** By a source's id, the existing copy that has its rows. Any other source must be fetched. */
  readonly holders: ReadonlyMap<string, StoredCopy>;
}

/** A file counts as this many bytes more than it has, which holds a copy to 8,000 files. */
const FILE_WEIGHT = 8_000;
/** The most that one copy holds, unless it is one file. Larger copies would make each change cost more to rewrite. */
const COPY_WEIGHT = 64_000_000;
/** A copy this light is merged with any new neighbour. */
const SMALL_COPY_WEIGHT = 2_000_000;
/** A heavier one is merged with a neighbour of half its weight, so a row is rewritten only a few times as a table grows. */
const MERGE_RATIO = 2;

export const weightOf = ({ file }: Source) => file.size + FILE_WEIGHT;

type Weighed = PlannedCopy & { readonly weight: number };

export function planCopies(sources: readonly Source[], stored: readonly StoredCopy[]): Plan {
  const { holders, intact } = assignHolders(sources, stored);
  const members = new Map<StoredCopy, Source[]>([...intact].map((copy) => [copy, []]));
  for (const source of sources) members.get(holders.get(source.id) as StoredCopy)?.push(source);

  const copies: Weighed[] = [];
  for (const source of sources) {
    const holder = holders.get(source.id);
    const whole = holder && members.get(holder);
    // An intact copy stands where its first source does.
    if (whole && whole[0] !== source) continue;
    let next: Weighed = whole
      ? { sources: whole, kept: holder, weight: whole.reduce((sum, one) => sum + weightOf(one), 0) }
      : { sources: [source], weight: weightOf(source) };
    for (let last = copies.at(-1); last && shouldMerge(last, next); last = copies.at(-1)) {
      copies.pop();
      for (const one of next.sources) last.sources.push(one);
      next = { sources: last.sources, weight: last.weight + next.weight };
    }
    copies.push(next);
  }
  return { copies, holders };
}

function shouldMerge(a: Weighed, b: Weighed): boolean {
  if (a.weight + b.weight > COPY_WEIGHT || (a.kept && b.kept)) return false;
  const [existing, written] = a.kept ? [a, b] : [b, a];
  return !existing.kept || existing.weight <= Math.max(SMALL_COPY_WEIGHT, MERGE_RATIO * written.weight);
}

/**
 * The folder also has the previous catalog's copies, which overlap the current ones. The largest copies whose sources
 * are all still wanted stay intact. Any other can still give the rows of the sources that it has.
 */
function assignHolders(sources: readonly Source[], stored: readonly StoredCopy[]) {
  const open = new Set(sources.map(({ id }) => id));
  const holders = new Map<string, StoredCopy>();
  const intact = new Set<StoredCopy>();
  const claim = (copy: StoredCopy) => {
    for (const id of copy.sources) if (open.delete(id)) holders.set(id, copy);
  };
  const largestFirst = stored.toSorted((a, b) => b.sources.length - a.sources.length || comparePaths(a.name, b.name));
  for (const copy of largestFirst) {
    if (!copy.sources.every((id) => open.has(id))) continue;
    intact.add(copy);
    claim(copy);
  }
  largestFirst.forEach(claim);
  return { holders, intact };
}
