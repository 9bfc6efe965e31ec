import { foldName } from "../../model/names.ts";
import { castType, type Node, nodesIn, type Query } from "./syntax.ts";

const CLASSES = new Set(
  "BETWEEN CASE CAST COLLATE COLUMN_REF COMPARISON CONJUNCTION CONSTANT OPERATOR TYPE".split(" "),
);

/**
 * Built-in functions whose value follows from their arguments and the time zone, on every DuckDB that we support.
 * Any other name may be volatile, read a setting (`/` reads integer_division) or be somebody's macro.
 */
const FUNCTIONS = new Set(
  `+ - * // % & | << >> || ^@ ~~ !~~ ~~* !~~* ~~~ abs ceil ceiling floor greatest if least mod nullif round sign trunc
   array_contains array_has contains list_contains list_extract list_has list_value row
   concat concat_ws ends_with format ilike_escape instr lcase left len length like_escape lower lpad ltrim md5
   not_ilike_escape not_like_escape position prefix printf regexp_extract regexp_full_match regexp_matches
   regexp_replace replace reverse right rpad rtrim split split_part starts_with str_split string_split strpos substr
   substring suffix trim ucase upper
   date_add date_diff date_part date_sub date_trunc datediff datepart datesub datetrunc day dayname dayofmonth
   dayofweek dayofyear epoch epoch_ms hour isodow isoyear last_day make_date make_time make_timestamp
   make_timestamptz minute month monthname quarter second strftime strptime time_bucket timezone try_strptime week
   weekday weekofyear year yearweek
   to_days to_hours to_microseconds to_milliseconds to_minutes to_months to_quarters to_seconds to_timestamp to_weeks
   to_years`.split(/\s+/),
);

/** Whether an expression gives, wherever and whenever the script runs, what it gives here for the same columns. */
export function isStable(query: Query, expression: Node): boolean {
  return nodesIn(expression).every((node) => isStableNode(query, node));
}

/** The same of one node, given that its children are stable. */
export function isStableNode(query: Query, node: Node): boolean {
  if (node.class === undefined) return true;
  // date_trunc of a DATE is a DATE in 1.4 and a TIMESTAMP after it, which shows once it is text.
  if (makesText(node) && nodesIn(node).some((inner) => /^date_?trunc$/i.test(inner.function_name ?? ""))) return false;
  if (node.class !== "FUNCTION") return CLASSES.has(node.class);
  const called = foldName(node.function_name ?? "");
  // The operator `~` matches the whole text before 2.0, and any part of it since.
  const tilde = called.startsWith("regexp_") && /^[!~]/.test(query.tokens[query.tokenOf(node) ?? -1]?.text ?? "~");
  return FUNCTIONS.has(called) && !tilde && (!node.schema || node.schema === "main");
}

function makesText(node: Node): boolean {
  if (node.class === "CAST") return !/^(date|timestamp)/.test(castType(node));
  return ["||", "concat", "concat_ws", "format", "printf"].includes(foldName(node.function_name ?? ""));
}
