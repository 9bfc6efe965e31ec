// DuckDB casts a Parquet column to the type that it is asked for without a word: 19.99 becomes 20. Asked for a UNION,
// it picks a member by implicit casts alone. The member shows the file's type, and SQL can then convert or raise.
import { join, type Sql, sql, text, verbatim } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { isText } from "../../model/columns.ts";
import type { ScalarType } from "../../model/parquet-types.ts";
import { decodeMending } from "./utf8.ts";

/** The members that a UNION may have, by tag. Errors show the tag as the file's type. */
const MEMBERS = {
  boolean: "BOOL",
  integer: "HUGEINT",
  double: "DOUBLE",
  // It has room for the 19 digits of any BIGINT.
  decimal: "DECIMAL(38,19)",
  varchar: "TEXT",
  blob: "BLOB",
  date: "DATE",
  timestamp: "TIMESTAMP",
  timestamptz: "TIMESTAMPTZ",
  timestamptz_ns: "TIMESTAMPTZ_NS",
  time: "TIME",
  timetz: "TIMETZ",
  time_ns: "TIME_NS",
  uuid: "UUID",
  geometry: "GEOMETRY",
} as const;

type Tag = keyof typeof MEMBERS;

/** The first DuckDB that has each of these types. An older one gets BIT in its place, which no file has. */
const SINCE = { TIMESTAMPTZ_NS: "v2", GEOMETRY: "v1.5" };

/** With these, every ordinary scalar finds some member, so that our error, which names the file, is the one raised. */
const EVERY_FAMILY: readonly Tag[] = [
  "boolean",
  "integer",
  "double",
  "blob",
  "timestamp",
  "timestamptz",
  "timestamptz_ns",
  "time",
  "uuid",
];

const DAYS_TO_YEAR_9999 = 2_932_896;

interface Conversion {
  /** The tag of the member that has the column's own type. Narrower types land there too. */
  readonly own: string;
  /** The members that `exact` reads, or that keep a lossy type away from `own`. */
  readonly others: readonly Tag[];
  /** Members to leave out, mostly since they would draw away a type that `own` should get. */
  readonly without?: readonly Tag[];
  /** Like `exact`, for the one other type that whole tables are commonly stored as. It must be quick. */
  usual?(union: Sql, type: Sql): Sql;
  /** Each gives the value where the column holds it unchanged, and otherwise NULL. */
  exact(union: Sql, type: Sql): Sql[];
}

const member = (union: Sql, tag: string) => sql`union_extract(${union}, ${text(tag)})`;

/** The first group of `pattern`, in the text of whichever member is set, as `type`. */
const parsed = (union: Sql, pattern: string, type: Sql) =>
  sql`TRY_CAST(regexp_extract(${union}::TEXT, ${text(`^${pattern}$`)}, 1) AS ${type})`;

/** A number as `type`, where a cast back gives the same number. */
const unchanged = (number: Sql, type: Sql, back: Sql) =>
  sql`CASE WHEN TRY_CAST(TRY_CAST(${number} AS ${type}) AS ${back}) = ${number} THEN ${number}::${type} END`;

/** A cast between zoned and plain timestamps would follow the session's time zone. */
export function inUtc(instant: Sql, kind: string): Sql {
  const micros = sql`epoch_us(${instant})`;
  if (kind === "timestamptz") return sql`make_timestamptz(${micros})`;
  return kind === "timestampns" ? sql`make_timestamp(${micros})::TIMESTAMP_NS` : sql`make_timestamp(${micros})`;
}

/**
 * DuckDB 1.5 has no cast from GEOMETRY to BLOB, and 1.4 cannot bind `st_aswkb`. A sort key holds the same bytes between
 * two markers, with a 1 before each 0 and 1.
 */
function wellKnownBinary(geometry: Sql): Sql {
  const escaped = sql`hex(create_sort_key(${geometry}, 'ASC NULLS LAST'))[3:-3]`;
  return sql`CASE WHEN ${geometry} IS NOT NULL THEN unhex(regexp_replace(${escaped}, '01(..)|(..)', '\\1\\2', 'g')) END`;
}

function conversionOf(type: ScalarType, bytesAsText = false): Conversion {
  switch (type.kind) {
    case "tinyint":
    case "smallint":
    case "int":
    case "bigint":
      return {
        own: type.kind,
        others: ["integer", "double", "decimal"],
        usual: (union, to) => sql`TRY_CAST(${member(union, "integer")} AS ${to})`,
        exact: (union, to) => [parsed(union, "([+-]?\\d+)(\\.0*)?", to)],
      };
    case "decimal":
      return {
        own: "decimal",
        others: ["integer", "double"],
        exact: (union, to) => [parsed(union, `([+-]?\\d+(\\.\\d{0,${type.scale}})?)0*`, to)],
      };
    case "float":
      return {
        own: "float",
        others: ["integer", "double"],
        exact: (union, to) => [
          unchanged(member(union, "integer"), to, sql`HUGEINT`),
          unchanged(member(union, "double"), to, sql`DOUBLE`),
        ],
      };
    case "double":
      return {
        own: "double",
        others: ["integer", "decimal"],
        exact: (union, to) => [
          unchanged(member(union, "integer"), to, sql`HUGEINT`),
          // A double gives back any number of 15 digits.
          sql`CASE WHEN len(trim(replace(${union}::TEXT, '.', ''), '-0')) < 16 THEN ${parsed(union, "(-?[\\d.]+)", to)} END`,
        ],
      };
    case "boolean":
      return { own: "boolean", others: [], exact: (union, to) => [parsed(union, "(true|false)", to)] };
    case "date":
      return {
        own: "date",
        others: ["integer", "timestamp"],
        usual(union) {
          // Athena takes an integer for days since 1970. A larger one is something else, such as 20260314.
          const days = member(union, "integer");
          return sql`CASE WHEN abs(${days}) <= ${DAYS_TO_YEAR_9999} THEN DATE '1970-01-01' + ${days}::INT END`;
        },
        exact: (union, to) => [parsed(union, "(\\d{4}-..-..)( 00:00:00)?", to)],
      };
    case "timestamp":
    case "timestampns":
    case "timestamptz": {
      const { kind } = type;
      const fromPlain = (plain: Sql) => (kind === "timestamptz" ? inUtc(plain, kind) : plain);
      return {
        own: kind,
        others: ["timestamptz", "timestamptz_ns", ...(kind === "timestampns" ? [] : ["timestamp" as const])],
        without: kind === "timestampns" ? ["timestamp"] : [],
        usual: (union) =>
          inUtc(kind === "timestamptz" ? member(union, "timestamp") : member(union, "timestamptz"), kind),
        exact: (union, to) => [
          inUtc(sql`${member(union, "timestamptz_ns")}::TIMESTAMPTZ`, kind),
          fromPlain(
            parsed(
              member(union, "varchar"),
              "(\\d{4}-..-..([ T][\\d:.]+)?)Z?",
              kind === "timestamptz" ? sql`TIMESTAMP` : to,
            ),
          ),
        ],
      };
    }
    case "time":
      return {
        own: "time",
        others: ["timetz", "time_ns"],
        exact: (union, to) => [parsed(union, "(..:..:[\\d.]+)(\\+00)?", to)],
      };
    case "uuid":
      return { own: "uuid", others: [], exact: (union, to) => [sql`TRY_CAST(${member(union, "varchar")} AS ${to})`] };
    case "binary":
      return {
        own: "blob",
        others: ["uuid", "geometry"],
        exact: (union) => [
          sql`encode(${member(union, "varchar")})`,
          sql`unhex(replace(${member(union, "uuid")}::TEXT, '-', ''))`,
          wellKnownBinary(member(union, "geometry")),
        ],
      };
    case "string":
    case "varchar":
    case "char":
      return {
        own: "varchar",
        others: ["blob", "integer", "double"],
        // A cast to this UNION is written out in SQL that every version must bind.
        without: ["timestamptz_ns"],
        exact: (union) => [
          ...(bytesAsText ? [] : [decodeMending(member(union, "blob"))]),
          sql`${member(union, "integer")}::TEXT`,
        ],
      };
  }
}

/** The members of the UNION as which a scalar is read. Each costs time to bind, so `few` leaves out what it can. */
export function membersOf(type: ScalarType, few: boolean): Sql {
  const { own, others, without = [] } = conversionOf(type);
  // DuckDB fills a missing column from a default that is text.
  const tags = new Set<Tag>(["varchar", ...others, ...(few ? [] : EVERY_FAMILY)]);
  const rest = [...tags].filter((tag) => tag !== own && !without.includes(tag));
  return join([sql`${verbatim(own)} ${typeSql(type)}`, ...rest.map((tag) => verbatim(`${tag} ${MEMBERS[tag]}`))]);
}

/** `membersOf` as an expression, for the DuckDB that evaluates it. */
export function forThisVersion(members: Sql): Sql {
  return Object.entries(SINCE)
    .filter(([type]) => members.includes(type))
    .reduce(
      (list, [type, version]) =>
        sql`replace(${list}, ${text(type)}, CASE WHEN version() < ${text(version)} THEN 'BIT' ELSE ${text(type)} END)`,
      text(members),
    );
}

/** The value of a UNION of `membersOf(type)`. `refusal` raises the error, given the file's type. */
export function fromUnion(union: Sql, type: ScalarType, bytesAsText: boolean, refusal: (fileType: Sql) => Sql): Sql {
  const { own, usual, exact } = conversionOf(type, bytesAsText);
  const tag = sql`union_tag(${union})`;
  // A NULL keeps its member's tag, so IS NULL does not see it.
  const filled = sql`${union}::TEXT <> 'NULL'${isText(type) ? sql`` : sql` OR ${member(union, "varchar")} = 'NULL'`}`;
  const converted = sql`coalesce(${join([...exact(union, typeSql(type)), refusal(tag)])})`;
  const checked = sql`CASE WHEN ${filled} THEN ${converted} END`;
  const other = usual ? sql`coalesce(${usual(union, typeSql(type))}, ${checked})` : checked;
  return sql`CASE WHEN ${tag} = ${text(own)} THEN ${member(union, own)} ELSE ${other} END`;
}
