import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import type { Premise } from "./read-ahead.ts";
import { UTC_NAMES } from "./selector.ts";

/**
 * A statement that prints nothing, and fails in a session whose settings or data would have chosen other files. `zones` is
 * given where a time zone had a part in the choice.
 */
export function sessionCheck(zones: readonly string[] | undefined, premises: readonly Premise[]): Sql {
  const refusals = [
    refusal(
      sql`current_setting('default_collation') NOT IN ('', 'binary', 'c', 'posix')`,
      "with no default_collation; RESET it, and write COLLATE in the query",
    ),
  ];
  if (zones) {
    const names = new Set(zones.flatMap((zone) => (UTC_NAMES.includes(zone) ? UTC_NAMES : [zone])));
    refusals.push(
      refusal(
        sql`current_setting('TimeZone') NOT IN (${join([...names].map(text))})`,
        `for the time zone ${zones.join(" or ")}; SET TimeZone to that, or rewrite with --time-zone (timeZone)`,
      ),
    );
  }
  const changed = "by the rows of a subquery or a joined table, and those have changed; rewrite the query";
  for (const premise of new Set(premises)) refusals.push(refusal(sql`NOT (${premise})`, changed));
  return sql`SET VARIABLE glue_duckdb_check = CASE\n${join(refusals, "\n")}\nEND`;
}

function refusal(condition: Sql, advice: string): Sql {
  return sql`  WHEN ${condition}\n  THEN error(${text(`The files of this query were chosen ${advice}.`)})`;
}
