import { join, type Sql, sql, text } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import type { ColumnType, Field } from "../../model/columns.ts";
import type { CrawledFormat, Decoding, NamedDecoding } from "../../model/crawled-formats.ts";
import { SPELLINGS, type Spelling, type SpellingName } from "../../model/spellings.ts";

/** Fails the query, naming the file. `fault` are pieces of text that follow its path. */
export function unlikeSample(...fault: readonly Sql[]): Sql {
  const advice =
    ", unlike the sample that the crawl read. Mend the file, or declare the table's columns in glue-duckdb.yaml.";
  return sql`error(concat(filename, ${join(fault)}, ${text(advice)}))`;
}

/** The error for a value that is not `what`. */
export function notA(what: string, value: Sql, column: string): Sql {
  return unlikeSample(text(`: ${column} holds "`), sql`left(${value}, 100)`, text(`", which is not ${what}`));
}

/** For each column or field, what `decode` makes of the decoding with its name, or else NULL. */
export function decodeByName<D extends NamedDecoding>(
  wanted: readonly Field[],
  decodings: readonly D[],
  decode: (field: Field, decoding: D, position: number) => Sql,
): Sql[] {
  const positions = new Map(decodings.map(({ name }, position) => [name, position]));
  return wanted.map((field) => {
    const position = positions.get(field.name.toLowerCase());
    if (position === undefined) return sql`CAST(NULL AS ${typeSql(field.type)})`;
    return decode(field, decodings[position] as D, position);
  });
}

/** Text as a scalar. It is checked first, because DuckDB's casts round 1.5 to 2 and drop a date's time. */
export function decodeScalar(value: Sql, { spelling, nulls }: Decoding, type: ColumnType, column: string): Sql {
  if (type.kind === "string") return value;
  // A rebuild that keeps a table's columns may ask for another type than the files now have.
  const names = [...(spelling ? [spelling] : []), ...(Object.keys(SPELLINGS) as SpellingName[])];
  const name = names.find((one) => SPELLINGS[one].type === type.kind);
  if (!name)
    return sql`CAST(CASE WHEN ${value} IS NOT NULL THEN ${notA(`a ${type.kind}`, value, column)} END AS ${typeSql(type)})`;
  const rules = SPELLINGS[name];
  const absent = nulls ? sql`${value} IS NULL OR ${value} IN (${join(nulls.map(text))})` : sql`${value} IS NULL`;
  const excluded = rules.unless ? sql` AND NOT regexp_matches(${value}, ${text(rules.unless)})` : sql``;
  return sql`CASE WHEN ${absent} THEN NULL
    WHEN regexp_full_match(${value}, ${text(rules.pattern)}, 'i')${excluded} THEN CAST(${plain(value, rules)} AS ${typeSql(type)})
    ELSE ${notA(`a plain ${name.replaceAll("-", " ")}`, value, column)} END`;
}

function plain(value: Sql, { formats, grouping, type }: Spelling): Sql {
  if (formats) return sql`strptime(regexp_replace(${value}, '[-./, ]+', ' ', 'g'), [${join(formats.map(text))}])`;
  if (grouping) return sql`replace(regexp_replace(${value}, ${text(grouping)}, '', 'g'), ',', '.')`;
  return type.startsWith("timestamp") ? sql`upper(${value})` : value;
}

/** The options that both readers end with. */
export function fileOptions({ compression }: CrawledFormat): Sql {
  return sql`${compression ? sql`compression = ${text(compression)}, ` : sql``}filename = true, hive_partitioning = false`;
}
