// Looking into data files makes a table safer or faster, but a build that may only list them must still work.
import pMap from "p-map";
import { READS_AT_ONCE } from "../../cache/memoised.ts";
import { messageOf } from "../../model/errors.ts";
import type { Note } from "../../model/snapshot.ts";

/** After so many failed reads, such as refusals, the remaining files are left unread. */
const MOST_FAILURES = 8;

/** Reads of one table's files, whose failures fail nothing. */
export function optionalReads(signal: AbortSignal | undefined) {
  const faults: string[] = [];

  async function attempt(read: () => Promise<void>): Promise<void> {
    if (faults.length >= MOST_FAILURES) return;
    try {
      await read();
    } catch (error) {
      signal?.throwIfAborted();
      faults.push(messageOf(error));
    }
  }

  return {
    /** Runs `read` on many files at once. Failures count across calls. */
    async each<T>(files: readonly T[], read: (file: T) => Promise<void>): Promise<void> {
      if (files.length > 0) await pMap(files, (file) => attempt(() => read(file)), { concurrency: READS_AT_ONCE });
    },
    /** `notes` without any earlier one of this code. If a read failed, one is added: its error, and then `consequence`. */
    noted(notes: readonly Note[], code: string, consequence: string): Note[] {
      const [first] = faults.toSorted();
      const others = notes.filter((note) => note.code !== code);
      return first === undefined ? others : [...others, { code, message: `${first} ${consequence}` }];
    },
  };
}
