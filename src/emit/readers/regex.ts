import { join, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { Column } from "../../model/columns.ts";
import { isText } from "../../model/columns.ts";
import type { RegexFormat } from "../../model/formats.ts";
import type { Reader } from "./reader.ts";
import { parseScalar } from "./scalars.ts";
import { lineScan } from "./text-scan.ts";

/** RegexSerDe. */
export function regexReader(format: RegexFormat, columns: readonly Column[]): Reader {
  // The outer group, `group0`, is empty unless the line matches.
  const pattern = text(`${format.ignoreCase ? "(?i)" : ""}^(${format.re2})$`);
  const used = Math.min(format.groups, columns.length);
  const names = Array.from({ length: used + 1 }, (_, group) => text(`group${group}`));
  return {
    scan: (files) => lineScan(files, format),
    layers: [
      { select: sql`*, regexp_extract(line, ${pattern}, [${join(names)}]) AS matched`, where: sql`line IS NOT NULL` },
    ],
    columns: columns.map(({ type }, index) => {
      if (index >= used) return sql`NULL::${typeSql(type)}`;
      const group = sql`matched['group${index + 1}']`;
      // The struct has '' for a group that took no part. Only `regexp_extract_all` tells that from an empty one.
      const unsure = format.optionalGroups.includes(index + 1) && (isText(type) || type.kind === "binary");
      const value = parseScalar(group, type, { falseUnlessTrue: true, wholeOnly: true });
      if (!unsure) return sql`CASE WHEN matched['group0'] <> '' THEN ${value} END`;
      const again = sql`regexp_extract_all(line, ${pattern}, ${index + 2})[1]`;
      return sql`CASE WHEN ${group} <> '' THEN ${value} WHEN ${again} IS NOT NULL THEN ${value} END`;
    }),
  };
}
