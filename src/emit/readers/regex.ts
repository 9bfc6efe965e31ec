import { join, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { Column } from "../../model/columns.ts";
import { isText } from "../../model/columns.ts";
import type { RegexFormat } from "../../model/formats.ts";
import { computedOnce, plannedApart } from "./expressions.ts";
import type { Reader } from "./reader.ts";
import { parseScalar } from "./scalars.ts";
import type { TextFiles } from "./text-files.ts";
import { lineScan } from "./text-scan.ts";

/** RegexSerDe. */
export function regexReader(format: RegexFormat, columns: readonly Column[], files: TextFiles): Reader {
  const flags = format.ignoreCase ? "(?i)" : "";
  // The outer group, `group0`, is empty unless the line matches.
  const pattern = text(`${flags}^(${format.re2})$`);
  const used = Math.min(format.groups, columns.length);
  const names = Array.from({ length: used + 1 }, (_, group) => text(`group${group}`));
  const conditions = (format.lookAheads ?? []).map(
    ({ re2, negative }) => sql`${negative ? sql`NOT ` : sql``}regexp_matches(line, ${text(`${flags}^(?:${re2})`)})`,
  );
  // In a table of one column, a blank line is a value like any other.
  const keepsBlank = columns.length === 1;
  const matchesBlank = sql` OR (line = '' AND regexp_matches('', ${pattern}))`;
  const matches = sql`matched['group0'] <> ''${keepsBlank ? matchesBlank : sql``}`;
  const lookedAhead = { select: sql`* REPLACE (CASE WHEN ${join(conditions, " AND ")} THEN line END AS line)` };
  return {
    ...lineScan(format, files, { keepsBlank }),
    layers: [
      keepsBlank
        ? { select: sql`* REPLACE (coalesce(line, '') AS line)` }
        : { select: sql`*`, where: sql`line IS NOT NULL` },
      ...(conditions.length > 0 ? [lookedAhead] : []),
      { select: sql`*, ${computedOnce(sql`regexp_extract(line, ${pattern}, [${join(names)}])`)} AS matched` },
    ],
    columns: plannedApart(
      columns.map(({ type }, index) => {
        if (index >= used) return sql`NULL::${typeSql(type)}`;
        const group = sql`matched['group${index + 1}']`;
        // The struct has '' for a group that took no part. Only `regexp_extract_all` tells that from an empty one.
        const unsure = format.optionalGroups.includes(index + 1) && (isText(type) || type.kind === "binary");
        const value = parseScalar(group, type, { falseUnlessTrue: true, wholeOnly: true });
        if (!unsure) return sql`CASE WHEN ${matches} THEN ${value} END`;
        const again = sql`regexp_extract_all(line, ${pattern}, ${index + 2})[1]`;
        return sql`CASE WHEN ${group} <> '' THEN ${value} WHEN ${again} IS NOT NULL THEN ${value} END`;
      }),
    ),
  };
}
