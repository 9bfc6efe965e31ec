// A table's macro holds its SQL as text. So nothing binds, or needs an extension, until it is queried, opening a catalog
// has little to read, and arguments leave out whole branches before DuckDB sees them. The macro calls nothing else of
// ours, because under an ATTACH alias it would not find it.

import { castText, deferred, join, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { countFiles, type TableSnapshot } from "../../model/snapshot.ts";
import type { Branch } from "./branch-query.ts";
import type { PartitionColumn } from "./key-values.ts";
import { listOf, type Parameter, parametersOf } from "./macro-parameters.ts";
import { PATH, type Scan, scanQuery, type TablePlan, unionAll } from "./table-query.ts";

/** Branches are chained in groups of this many, since DuckDB 2.0 takes quadratic time over one long chain. */
const CHAIN = 16;

/** A smaller table's macro reads all branches: the SQL that chooses among them would slow down opening the catalog. */
const FILES_WORTH_CHOOSING = 2000;

/** The parameter of a macro that takes no `"$path"`. */
const UNUSED = name("$unused");

/** What follows the name of the macro that users call. */
export function selectingMacro(table: TableSnapshot, { columns, scans, empty, withPath }: TablePlan): Sql {
  const parameters = parametersOf(table, columns);
  const path = withPath ? name(PATH) : UNUSED;

  const chooses = countFiles(table.partitions) > FILES_WORTH_CHOOSING;
  const isFixed = ({ branches }: Scan) => !chooses || branches.length === 1;
  const texts = scans.map((scan) =>
    isFixed(scan) ? deferred(scanQuery(scan)) : chosenText(scan, columns, parameters),
  );
  if (!scans.some(isFixed)) texts.push(deferred(empty));

  const filters = parameters.map((parameter) => {
    const value = name("$rows", (columns[parameter.column] as PartitionColumn).name);
    return sql`(${parameter.name} IS NULL OR ${parameter.matches(value)})`;
  });
  if (withPath) filters.push(sql`(${path} IS NULL OR list_contains(${listOf(path, sql`VARCHAR`)}, "$rows".${path}))`);

  const signature = join([...parameters.map((parameter) => parameter.name), path].map((key) => sql`${key} := NULL`));
  const where = filters.length > 0 ? sql`\nWHERE ${join(filters, "\n  AND ")}` : sql``;
  return sql`(${signature}) AS TABLE\nSELECT * FROM ${boundLate(texts, path)} AS "$rows"${where}`;
}

/** What follows the name of a macro that gives all rows from SQL that is parsed already. */
export function scanningMacro({ scans, empty }: TablePlan): Sql {
  const first = sql`SELECT * FROM ${boundLate([deferred(empty)], UNUSED)}`;
  return sql`(${UNUSED} := NULL) AS TABLE\n${unionAll([first, ...scans.map(scanQuery)])}`;
}

/** CREATE MACRO binds its body, but gives up where a query's text depends on a parameter. */
function boundLate(texts: readonly Sql[], parameter: Sql): Sql {
  return sql`system.main.query(concat_ws(' UNION ALL ',
  ${join(texts, ",\n  ")},
  CASE WHEN ${parameter} IS NULL THEN NULL::VARCHAR END))`;
}

/** The text of a scan over the branches that the arguments may match; NULL where there is none. */
function chosenText(scan: Scan, columns: readonly PartitionColumn[], parameters: readonly Parameter[]): Sql {
  const { head, branches, tail, union } = scan;
  const fields = columns.flatMap(({ type }, index) => [
    sql`low${index} ${typeSql(type)}`,
    sql`high${index} ${typeSql(type)}`,
  ]);
  const overlaps = parameters.map(({ name: argument, column, overlaps }) => {
    const condition = overlaps(sql`"$bounds"['low${column}']`, sql`"$bounds"['high${column}']`);
    return sql`(${argument} IS NULL OR (${condition}) IS NOT FALSE)`;
  });
  const bounds = sql`${castText(branches.map(boundsOf))}::STRUCT(${join(fields)})[]`;
  const wanted = sql`list_transform(${bounds}, lambda "$bounds":\n    ${join(overlaps, "\n    AND ")})`;
  // CASE copies only the texts that it picks, where a list would copy them all.
  const arms = branches.map(({ query }, index) => sql`WHEN ${index} THEN ${deferred(query)}`);
  return sql`${deferred(sql`${head}(`)} || list_aggregate(list_transform(
    list_where(range(${branches.length}), ${wanted}),
    lambda "$branch", "$at": concat(
    CASE WHEN "$at" = 1 THEN '' WHEN "$at" % ${CHAIN} = 1 THEN ${text(`) ${union} (`)} ELSE ${text(` ${union} `)} END,
    CASE "$branch"
    ${join(arms, "\n    ")}
    END)), 'string_agg', '') || ${deferred(sql`)${tail}`)}`;
}

function boundsOf({ bounds }: Branch) {
  return Object.fromEntries(
    bounds.flatMap((known, index) => [
      [`low${index}`, known?.low ?? null],
      [`high${index}`, known?.high ?? null],
    ]),
  );
}
