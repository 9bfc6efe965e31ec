// The closed list of functions and operators. What is not here is refused by name.
import { groupBy } from "../../model/group-by.ts";
import { refused } from "../refusal.ts";
import { formatType } from "../types.ts";
import type { Value } from "../value.ts";
import { AGGREGATES, WINDOW_FUNCTIONS } from "./aggregates.ts";
import { ARRAYS } from "./arrays.ts";
import { DATE_TEXT } from "./date-text.ts";
import { DATES } from "./dates.ts";
import { ISO_TIMES } from "./iso-times.ts";
import { JSON_FUNCTIONS } from "./json.ts";
import { LAMBDAS } from "./lambdas.ts";
import { LOGIC } from "./logic.ts";
import { MAPS } from "./maps.ts";
import { NUMBERS } from "./numbers.ts";
import { REGEX } from "./regex.ts";
import { type Lambda, matchRow, type Row } from "./row.ts";
import { SEQUENCES } from "./sequences.ts";
import { SETS } from "./sets.ts";
import { STRINGS } from "./strings.ts";
import { URLS } from "./urls.ts";

const SCALAR_SECTIONS = {
  "Comparisons and choices": LOGIC,
  Numbers: NUMBERS,
  "Text and bytes": STRINGS,
  "Regular expressions": REGEX,
  URLs: URLS,
  "Dates and times": [...DATES, ...DATE_TEXT, ...ISO_TIMES],
  JSON: JSON_FUNCTIONS,
  "Arrays and rows": [...ARRAYS, ...SETS, ...SEQUENCES],
  Maps: MAPS,
  Lambdas: LAMBDAS,
};

/** Every row, under the headings of the manual. */
export const SECTIONS: Readonly<Record<string, readonly Row<unknown>[]>> = {
  ...SCALAR_SECTIONS,
  Aggregates: AGGREGATES,
  "Window functions": WINDOW_FUNCTIONS,
};

function byName<Body>(rows: readonly Row<Body>[]): ReadonlyMap<string, readonly Row<Body>[]> {
  const named = rows.flatMap((row) => row.names.map((name) => ({ ...row, names: [name] })));
  return groupBy(named, (row) => row.names[0] as string);
}

export const SCALARS = byName(Object.values(SCALAR_SECTIONS).flat());
export const AGGREGATES_BY_NAME = byName(AGGREGATES);
export const WINDOWED = byName([...AGGREGATES, ...WINDOW_FUNCTIONS]);

/** The first row of this name that takes these arguments. */
export function findRow<Body>(
  table: ReadonlyMap<string, readonly Row<Body>[]>,
  name: string,
  args: readonly (Value | Lambda)[],
) {
  for (const row of table.get(name) ?? []) {
    const match = matchRow(row, args);
    if (match) return { ...match, body: row.body };
  }
  const types = args.map((arg) => (typeof arg === "function" ? "a lambda" : formatType(arg.type)));
  throw refused(`${name} of (${types.join(", ")})`, "check the types, and add a CAST where one is wrong");
}
