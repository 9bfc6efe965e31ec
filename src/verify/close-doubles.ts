import { groupBy } from "../model/group-by.ts";
import type { CountedRow } from "./checksum/side.ts";
import { readable } from "./checksum/spelling.ts";
import type { DifferingRows } from "./differing-rows.ts";

/** A little more than one step between rough doubles. */
const TOLERANCE = 1e-10;

/** Whether the rows differ only in doubles that were all but equal, and were rounded to either side of a step. */
export function differOnlyByRounding({ catalog, remote, isComplete }: DifferingRows): boolean {
  if (!isComplete || catalog.length === 0 || catalog.length !== remote.length) return false;
  const candidates = groupBy(remote.map(takeApart), ({ rest }) => rest);
  return catalog.map(takeApart).every(({ rest, doubles }) => {
    const others = candidates.get(rest) ?? [];
    const match = others.findIndex((other) =>
      doubles.every((value, at) => isClose(value, other.doubles[at] as number)),
    );
    return match >= 0 && others.splice(match, 1).length > 0;
  });
}

function isClose(a: number, b: number): boolean {
  return a === b || Math.abs(a - b) <= TOLERANCE * Math.min(Math.abs(a), Math.abs(b));
}

/** A row's doubles, and all the rest of it. */
function takeApart({ cells, count }: CountedRow): { doubles: number[]; rest: string } {
  const doubles: number[] = [];
  const takeOut = (value: number) => {
    doubles.push(value);
    return "~";
  };
  return { doubles, rest: JSON.stringify([count, cells.map((cell) => readable(cell, takeOut))]) };
}
