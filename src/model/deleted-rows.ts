// The positions of a file's deleted rows, as short text that SQL can expand. It is a stored format, which
// docs/catalog.md describes. Pieces stand between spaces, and each is `START#RUN#PAIRS`: the RUN rows from START on
// are deleted, and so is the row at START + n for each number n in PAIRS, which has two digits of base 87 for each.

/** The digits are the characters from `(` to `~`, so none is a quote, a dollar sign or a separator. */
export const FIRST_DIGIT = 40;
export const BASE = 87;
export const BETWEEN_PIECES = " ";
export const BETWEEN_PARTS = "#";

/** Below this, a run is shorter as pairs than as a piece of its own. */
const SHORTEST_RUN = 8;

/** Positions count from 0. They may come in any order, and more than once. */
export function encodeDeleted(unsorted: ArrayLike<number>): string {
  const positions = Float64Array.from(unsorted)
    .sort()
    .filter((position, at, all) => position !== all[at - 1]);
  const startsRun = (at: number, length: number) =>
    positions[at + length - 1] === (positions[at] as number) + length - 1;
  const pieces: string[] = [];
  for (let at = 0; at < positions.length; ) {
    const start = positions[at] as number;
    let run = 1;
    while (startsRun(at, run + 1)) run++;
    const digits: number[] = [];
    for (at += run; at < positions.length && !startsRun(at, SHORTEST_RUN); at++) {
      const offset = (positions[at] as number) - start;
      if (offset >= BASE * BASE) break;
      digits.push(FIRST_DIGIT + Math.floor(offset / BASE), FIRST_DIGIT + (offset % BASE));
    }
    pieces.push([start, run, String.fromCharCode(...digits)].join(BETWEEN_PARTS));
  }
  return pieces.join(BETWEEN_PIECES);
}

function piecesOf(deleted: string): { start: number; run: number; pairs: string }[] {
  if (deleted === "") return [];
  return deleted.split(BETWEEN_PIECES).map((piece) => {
    const [start, run, pairs = ""] = piece.split(BETWEEN_PARTS);
    return { start: Number(start), run: Number(run), pairs };
  });
}

export function decodeDeleted(deleted: string): number[] {
  const positions: number[] = [];
  for (const { start, run, pairs } of piecesOf(deleted)) {
    for (let row = 0; row < run; row++) positions.push(start + row);
    const digit = (at: number) => pairs.charCodeAt(at) - FIRST_DIGIT;
    for (let at = 0; at < pairs.length; at += 2) positions.push(start + digit(at) * BASE + digit(at + 1));
  }
  return positions;
}

export function countDeleted(deleted = ""): number {
  return piecesOf(deleted).reduce((count, { run, pairs }) => count + run + pairs.length / 2, 0);
}

/** The rows that any of these delete. */
export function uniteDeleted(all: readonly string[]): string {
  return all.length === 1 ? (all[0] as string) : encodeDeleted(all.flatMap(decodeDeleted));
}
