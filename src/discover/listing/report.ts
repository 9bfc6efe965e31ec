import { comparePaths } from "../../model/path-order.ts";
import type { Note } from "../../model/snapshot.ts";
import type { StoredObject } from "../../storage/store.ts";
import { type Exclusion, exclusionOf } from "./visibility.ts";

/** How many objects there are of one kind, and the first of them. */
interface Tally {
  count: number;
  first: string;
}

const SAMPLE = 1000;

const objects = (count: number) => `${count.toLocaleString("en-US")} ${count === 1 ? "object" : "objects"}`;

/**
 * The first 1,000 objects under a table's folder that belong to no partition. A listing may jump only once it is
 * past those, so they are the same however its ranges were cut, and so is the note about them.
 */
export class Strays {
  readonly #folder: string;
  #sample: { path: string; data: boolean }[] = [];
  #last: string | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  add(object: StoredObject): void {
    const { path } = object;
    if (this.#last !== undefined && comparePaths(path, this.#last) > 0) return;
    const exclusion = exclusionOf(object, path.slice(this.#folder.length));
    this.#sample.push({ path, data: exclusion === undefined || exclusion === "archived" });
  }

  readonly mayJump = (path: string): boolean => {
    const lastMayHaveChanged = this.#last === undefined ? this.#sample.length >= SAMPLE : this.#sample.length > SAMPLE;
    if (lastMayHaveChanged) this.#last = this.#trimSample().at(-1)?.path;
    return this.#last !== undefined && comparePaths(path, this.#last) >= 0;
  };

  /** Of those that look like data. `more` says that the listing did not look at all the rest. */
  tally(): Tally & { more: boolean } {
    const data = this.#trimSample().filter(({ data }) => data);
    return { count: data.length, first: data[0]?.path ?? "", more: this.#sample.length >= SAMPLE };
  }

  #trimSample() {
    this.#sample = this.#sample.sort((a, b) => comparePaths(a.path, b.path)).slice(0, SAMPLE);
    return this.#sample;
  }
}

/** What a layout says about itself, for the notes. */
export interface Expectation {
  /** Where the files were looked for. */
  readonly folder: string;
  /** The code and the words for objects outside every partition, given the first. */
  readonly stray?: (path: string) => { readonly code: string; readonly why: string };
  /** Why there would be no files, if the layout alone shows it. */
  readonly cause?: string;
}

/** What one table's listing left out. */
export class Report {
  readonly #readRestored: boolean | undefined;
  readonly #excluded = new Map<Exclusion, Tally>();
  readonly #strays: Strays[] = [];

  constructor(readRestored: boolean | undefined) {
    this.#readRestored = readRestored;
  }

  /** Whether Athena reads an object that has this name below a partition's location. */
  readonly admits = (object: StoredObject, name: string): boolean => {
    const exclusion = exclusionOf(object, name, this.#readRestored);
    if (!exclusion) return true;
    if (object.path.endsWith("/")) return false;
    const tally = this.#excluded.get(exclusion) ?? { count: 0, first: object.path };
    tally.count++;
    if (comparePaths(object.path, tally.first) < 0) tally.first = object.path;
    this.#excluded.set(exclusion, tally);
    return false;
  };

  straysUnder(folder: string): Strays {
    const strays = new Strays(folder);
    this.#strays.push(strays);
    return strays;
  }

  /** Most tables have no notes, and so need no expectation worked out. */
  notes(expect: () => Expectation, empty: boolean): Note[] {
    const notes = [this.#strayNote(expect), this.#archiveNote()].filter((note) => note !== undefined);
    if (!empty) return notes;
    const expectation = expect();
    const cause = expectation.cause ?? notes[0]?.message ?? this.#likelyCause(expectation.folder);
    return [{ code: "empty-table", message: `No files. ${cause}` }, ...notes];
  }

  #strayNote(expect: () => Expectation): Note | undefined {
    const tallies = this.#strays.map((strays) => strays.tally());
    const count = tallies.reduce((sum, tally) => sum + tally.count, 0);
    const [first] = tallies.flatMap((tally) => tally.first || []).sort(comparePaths);
    const stray = first === undefined ? undefined : expect().stray?.(first);
    if (!stray) return undefined;
    const { code, why } = stray;
    const atLeast = tallies.some(({ more }) => more) ? "at least " : "";
    return { code, count, message: `Left out ${atLeast}${objects(count)}, such as ${first}, ${why}` };
  }

  #archiveNote(): Note | undefined {
    const archived = this.#excluded.get("archived");
    if (!archived) return undefined;
    const setting = this.#readRestored ? "" : " and set the table's read_restored_glacier_objects=true";
    return {
      code: "archived-objects",
      count: archived.count,
      message:
        `Left out ${objects(archived.count)} in GLACIER or DEEP_ARCHIVE, such as ${archived.first}. ` +
        `To read such objects, restore them${setting}.`,
    };
  }

  #likelyCause(folder: string): string {
    const [hidden, empty] = [this.#excluded.get("hidden"), this.#excluded.get("empty")];
    if (empty) return `Found ${objects(empty.count)} of zero bytes, such as ${empty.first}.`;
    if (!hidden) return `Nothing is stored under ${folder}; check the location.`;
    return (
      `Found only ${objects(hidden.count)} that Athena hides, such as ${hidden.first}: ` +
      "names and folders that start with _ or . are not read."
    );
  }
}
