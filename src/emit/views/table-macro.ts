// A table's macro holds its SQL as text. So nothing binds, or needs an extension, until it is queried, opening a catalog
// has little to read, and arguments leave out whole branches before DuckDB sees them. The macro calls nothing else of
// ours, because under an ATTACH alias it would not find it.

import { castText, deferred, join, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { unmirroredPartitions } from "../../model/mirror.ts";
import type { TableSnapshot } from "../../model/snapshot.ts";
import { type Condition, conditionsText, markerFor } from "./argument-text.ts";
import type { Branch } from "./branch-query.ts";
import { lengthInFiles } from "./deleted-rows.ts";
import type { PartitionColumn } from "./key-values.ts";
import { bucketParameters, laterParameters, listOf, type Parameter, parametersOf } from "./macro-parameters.ts";
import { narrowedValue } from "./narrowed-files.ts";
import { type Scan, scanQuery, type TablePlan, unionAll } from "./table-query.ts";
import { PATH } from "./view-columns.ts";

/** Branches are chained in groups of this many, since DuckDB 2.0 takes quadratic time over one long chain. */
const CHAIN = 16;

/** A smaller table's macro reads all branches: the SQL that chooses among them would slow down opening the catalog. */
const FILES_WORTH_CHOOSING = 2000;

/**
 * A view calls its table's macro, and so parses the macro's text for each query. From this many files on, that costs
 * more than a second, parsed copy adds to opening the catalog. The macro is then free to do more for its arguments.
 */
export const FILES_WORTH_A_COPY = 20_000;

/** The parameter of a macro that takes no `"$path"`. */
const UNUSED = name("$unused");

/** What follows the name of the macro that users call. */
export function selectingMacro(table: TableSnapshot, plan: TablePlan): Sql {
  const { columns, scans, empty, withPath } = plan;
  const shown = columns.filter(({ source }) => !source);
  const byKey = parametersOf(table, shown);
  const parameters = [...byKey, ...laterParameters(table, shown)];
  parameters.push(...bucketParameters(table, columns, parameters));
  const path = withPath ? name(PATH) : UNUSED;

  const files = lengthInFiles(unmirroredPartitions(table));
  const chooses = files > FILES_WORTH_CHOOSING;
  const isFixed = ({ branches, lists }: Scan) =>
    parameters.length === 0 || (!lists && (!chooses || branches.length === 1));
  const texts = scans.map((scan) =>
    isFixed(scan) ? deferred(scanQuery(scan)) : chosenText(scan, columns, parameters, files >= FILES_WORTH_A_COPY),
  );
  if (!scans.some(isFixed)) texts.push(deferred(empty));

  const conditions: Condition[] = parameters.map((parameter) => {
    const value = name("$rows", (columns[parameter.column] as PartitionColumn).name);
    const of = (argument: Sql) =>
      join([parameter.matches(argument, value), ...(parameter.ofRow?.(argument) ?? [])], " AND ");
    return { name: parameter.name, of };
  });
  // Arguments can be given by position, where some come after the path.
  conditions.splice(byKey.length, 0, {
    name: path,
    of: (argument) => (withPath ? sql`list_contains(${listOf(argument, sql`VARCHAR`)}, "$rows".${path})` : sql`true`),
  });

  const signature = join(conditions.map((condition) => sql`${condition.name} := NULL`));
  const rows = texts.length > 1 ? sql`concat_ws(' UNION ALL ',\n  ${join(texts, ",\n  ")})` : (texts[0] as Sql);
  return sql`(${signature}) AS TABLE
SELECT ${shownColumns(plan)} FROM system.main.query(concat('SELECT * FROM (', ${rows}, ') AS "$rows"',
  ' WHERE ' || ${conditionsText(conditions)}))`;
}

/** What follows the name of a macro that gives all rows from SQL that is parsed already. */
export function scanningMacro(plan: TablePlan): Sql {
  const { scans, empty } = plan;
  // CREATE MACRO binds its body, but gives up where a query's text depends on a parameter.
  const first = sql`SELECT * FROM system.main.query(concat(${deferred(empty)}, ${UNUSED}))`;
  return sql`(${UNUSED} := NULL) AS TABLE\n${withoutBuckets(unionAll([first, ...scans.map(scanQuery)]), plan)}`;
}

/** A query of the plan's columns, less those that only the macro's arguments use. */
export function withoutBuckets(query: Sql, plan: TablePlan): Sql {
  return plan.columns.some(({ source }) => source) ? sql`SELECT ${shownColumns(plan)} FROM (${query})` : query;
}

function shownColumns({ columns }: TablePlan): Sql {
  const buckets = columns.flatMap((column) => (column.source ? [name(column.name)] : []));
  return buckets.length > 0 ? sql`* EXCLUDE (${join(buckets)})` : sql`*`;
}

/** The text of a scan over the branches that the arguments may match; NULL where there is none. */
function chosenText(
  scan: Scan,
  columns: readonly PartitionColumn[],
  parameters: readonly Parameter[],
  narrows: boolean,
): Sql {
  const { head, branches, tail, union } = scan;
  const fields = columns.flatMap(({ type }, index) => [
    sql`low${index} ${typeSql(type)}`,
    sql`high${index} ${typeSql(type)}`,
  ]);
  const overlaps = parameters.map(({ name: argument, column, overlaps }) => {
    const condition = overlaps(argument, sql`"$bounds"['low${column}']`, sql`"$bounds"['high${column}']`);
    return sql`CASE WHEN ${argument} IS NULL THEN true ELSE (${condition}) IS NOT FALSE END`;
  });
  const bounds = sql`${castText(branches.map((branch) => boundsOf(branch, columns)))}::STRUCT(${join(fields)})[]`;
  const wanted = sql`list_transform(${bounds}, lambda "$bounds":\n    ${join(overlaps, "\n    AND ")})`;
  const marker =
    narrows && branches.some(({ narrowed }) => narrowed) ? markerFor(branches.map(({ query }) => query)) : undefined;
  // CASE copies only the texts that it picks, where a list would copy them all.
  const arms = branches.map(
    ({ query, narrowed }, index) => sql`WHEN ${index} THEN ${deferred(marker && narrowed ? narrowed(marker) : query)}`,
  );
  const chosen = sql`list_aggregate(list_transform(
    list_where(range(${branches.length}), ${wanted}),
    lambda "$branch", "$at": concat(
    CASE WHEN "$at" = 1 THEN '' WHEN "$at" % ${CHAIN} = 1 THEN ${text(`) ${union} (`)} ELSE ${text(` ${union} `)} END,
    CASE "$branch"
    ${join(arms, "\n    ")}
    END)), 'string_agg', '')`;
  const conditions = parameters.map(
    ({ name: argument, column, matches }): Condition => ({
      name: argument,
      of: (given) => matches(given, narrowedValue(column)),
    }),
  );
  const body = marker
    ? sql`replace(${chosen}, ${text(marker)}, coalesce(${conditionsText(conditions)}, 'true'))`
    : chosen;
  return sql`${deferred(sql`${head}(`)} || ${body} || ${deferred(sql`)${tail}`)}`;
}

function boundsOf({ bounds }: Branch, columns: readonly PartitionColumn[]) {
  return Object.fromEntries(
    columns.flatMap((_, index) => [
      [`low${index}`, bounds[index]?.low ?? null],
      [`high${index}`, bounds[index]?.high ?? null],
    ]),
  );
}
