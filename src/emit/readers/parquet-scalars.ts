// DuckDB casts a Parquet column to the type that it is asked for without a word: 19.99 becomes 20. Asked for a UNION,
// it picks a member by implicit casts alone. The member shows the file's type, and SQL can then convert or raise.
import { join, name, type Sql, sql, text, verbatim } from "../../duckdb/sql.ts";
import { typeSql } from "../../duckdb/types.ts";
import { isText } from "../../model/columns.ts";
import type { ScalarType } from "../../model/parquet-types.ts";
import type { Share } from "./parquet-schema.ts";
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
const SINCE: Partial<Record<Tag, string>> = { timestamptz_ns: "v2", geometry: "v1.5" };

/** With these, every ordinary scalar finds some member, so that our error, which names the file, is the one raised. */
const EVERY_FAMILY: readonly Tag[] = [
  "varchar",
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

/**
 * Spark writes a time after the year 287,564 as an INT96 whose day is negative, and DuckDB takes that day as unsigned.
 * The time then comes out in this range, and too early by twice `HALF_THE_INT96_SLIP` microseconds.
 */
const isMisread = (time: Sql) => sql`${time} < '-220000-01-01' AND ${time} > '-230000-01-01'`;
const HALF_THE_INT96_SLIP = 8_148_225_586_750_291_968n;

/**
 * Ends the name of every member. DuckDB reads a value that the file marks as JSON, such as `{"double": 1}`, into the
 * member that its key names, and real JSON has keys that are plain names of types.
 */
const TAG_END = "$";
export const memberName = (tag: string) => verbatim(tag + TAG_END);
export const member = (union: Sql, tag: string) => sql`(${union}).${memberName(tag)}`;
export const hasTag = (union: Sql, tag: string) => sql`union_tag(${union}) = ${text(tag + TAG_END)}`;

export interface UnionOptions {
  /** Whether the scan takes unannotated bytes for text. */
  readonly bytesAsText: boolean;
  /** Leaves out the members that serve only to name the file in an error. */
  readonly few: boolean;
  readonly share: Share;
  /** Leaves out the member for the column's own type, where the scan has another place for that. */
  readonly othersOnly?: boolean;
}

/** A UNION for text that can be written out in SQL, since every version has its members. */
export const TEXT_UNION = verbatim(
  `UNION(${EVERY_FAMILY.filter((tag) => tag !== "blob" && !SINCE[tag]).map((tag) => `${memberName(tag)} ${MEMBERS[tag]}`)})`,
);

interface Conversion {
  /** The tag of the member that has the column's own type. Narrower types land there too. */
  readonly own: string;
  /** The members that `exact` reads, or that keep a lossy type away from `own`. */
  readonly others: readonly Tag[];
  /** Members to leave out, mostly since they would draw away a type that `own` should get. */
  readonly without?: readonly Tag[];
  /** The members that whole tables are commonly stored as, and the value of each. These must be quick. */
  readonly usual?: Partial<Record<Tag, (value: Sql) => Sql>>;
  /** The quick value of the member `integer`, where the column holds it, and otherwise NULL. */
  fromInteger?(integer: Sql, type: Sql): Sql;
  /** Each gives the value where the column holds it unchanged, and otherwise NULL. */
  exact(union: Sql, type: Sql): Sql[];
}

/** The first group of `pattern`, in the text of whichever member is set, as `type`. */
const parsed = (union: Sql, pattern: string, type: Sql) =>
  sql`TRY_CAST(regexp_extract(${union}::TEXT, ${text(`^${pattern}$`)}, 1) AS ${type})`;

/** A number as `type`, where a cast back gives the same number. */
const unchanged = (number: Sql, type: Sql, back: Sql) =>
  sql`CASE WHEN TRY_CAST(TRY_CAST(${number} AS ${type}) AS ${back}) = ${number} THEN ${number}::${type} END`;

/** The true time of a value that is known to be an INT96. */
export function int96Mended(time: Sql): Sql {
  const half = sql`to_microseconds(${HALF_THE_INT96_SLIP})`;
  return sql`CASE WHEN ${isMisread(time)} THEN ${time} + ${half} + ${half} ELSE ${time} END`;
}

/** `value`, or an error where `time` looks like a misread INT96. `refusal` raises it, given the file's type. */
export function unlessMisread(time: Sql, value: Sql, refusal: (fileType: Sql) => Sql): Sql {
  return sql`CASE WHEN ${isMisread(time)} THEN ${refusal(text("an INT96 after the year 287,564"))} ELSE ${value} END`;
}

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

function conversionOf(type: ScalarType, bytesAsText: boolean): Conversion {
  switch (type.kind) {
    case "tinyint":
    case "smallint":
    case "int":
    case "bigint":
      return {
        own: type.kind,
        others: ["integer", "double", "decimal"],
        // Few files have an integer type that is wider than BIGINT.
        ...(type.kind !== "bigint" && { fromInteger: (integer, to) => sql`TRY_CAST(${integer} AS ${to})` }),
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
        // Athena takes an integer for days since 1970. A larger one is something else, such as 20260314.
        fromInteger: (days) => sql`CASE WHEN abs(${days}) <= ${DAYS_TO_YEAR_9999} THEN DATE 'epoch' + ${days}::INT END`,
        exact: (union, to) => [parsed(union, "(\\d{4}-..-..)( 00:00:00)?", to)],
      };
    case "timestamp":
    case "timestampns":
    case "timestamptz": {
      const { kind } = type;
      return {
        own: kind,
        others: ["timestamptz", "timestamptz_ns", ...(kind === "timestampns" ? [] : ["timestamp" as const])],
        without: kind === "timestampns" ? ["timestamp"] : [],
        usual: {
          [kind === "timestamptz" ? "timestamp" : "timestamptz"]: (value: Sql) => inUtc(value, kind),
          timestamptz_ns: (value) => inUtc(sql`${value}::TIMESTAMPTZ`, kind),
        },
        exact(union, to) {
          const fromText = (plain: Sql) => parsed(member(union, "varchar"), "(\\d{4}-..-..([ T][\\d:.]+)?)Z?", plain);
          return [kind === "timestamptz" ? inUtc(fromText(sql`TIMESTAMP`), kind) : fromText(to)];
        },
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
        exact: (union) => [
          ...(bytesAsText ? [] : [decodeMending(member(union, "blob"))]),
          sql`${member(union, "integer")}::TEXT`,
        ],
      };
  }
}

export function declareMember(tag: Tag, share: Share): Sql {
  const since = SINCE[tag];
  const type = since
    ? share(sql`CASE WHEN version() < ${text(since)} THEN 'BIT' ELSE ${text(MEMBERS[tag])} END`)
    : MEMBERS[tag];
  return verbatim(`${memberName(tag)} ${type}`);
}

/**
 * The UNION as which a scalar is read. Where no member fits, DuckDB's error shows the UNION, and so `path`, which names
 * one more member. No file has a BIT.
 */
export function unionOf(type: ScalarType, { bytesAsText, few, share, othersOnly }: UnionOptions, path?: string): Sql {
  const { own, others, without = [] } = conversionOf(type, bytesAsText);
  const isWanted = (tag: Tag) =>
    !without.includes(tag) && !(tag === "blob" && bytesAsText) && !(tag === own && othersOnly);
  const declare = (tag: Tag) => declareMember(tag, share);
  // DuckDB fills a missing column from a default that is text.
  const common = (few ? (["varchar"] as const) : EVERY_FAMILY).filter(isWanted);
  const extra = others.filter((tag) => isWanted(tag) && tag !== own && !common.includes(tag)).map(declare);
  if (!othersOnly && !common.some((tag) => tag === own)) extra.unshift(sql`${memberName(own)} ${typeSql(type)}`);
  const members = few
    ? [share(text(join([...extra, ...common.map(declare)])))]
    : [...extra, share(text(join(common.map(declare))))];
  return sql`UNION(${join(path === undefined ? members : [...members, sql`${name(`in column ${path}`)} BIT`])})`;
}

/** The value of a `unionOf(type)`. `refusal` raises the error, given the file's type. */
export function fromUnion(union: Sql, type: ScalarType, options: UnionOptions, refusal: (fileType: Sql) => Sql): Sql {
  const { own, usual = {}, fromInteger, exact } = conversionOf(type, options.bytesAsText);
  const to = typeSql(type);
  const fileType = sql`rtrim(union_tag(${union}), ${text(TAG_END)})`;
  const arm = (from: string, value: Sql) => {
    const sound = from === "timestamp" ? unlessMisread(member(union, from), value, refusal) : value;
    return sql`WHEN ${hasTag(union, from)} THEN ${sound}`;
  };

  // A NULL keeps its member's tag, so IS NULL does not see it.
  const filled = sql`${union}::TEXT <> 'NULL'${isText(type) ? sql`` : sql` OR ${member(union, "varchar")} = 'NULL'`}`;
  let value = sql`CASE WHEN ${filled} THEN coalesce(${join([...exact(union, to), refusal(fileType)])}) END`;
  if (fromInteger) value = sql`coalesce(${fromInteger(member(union, "integer"), to)}, ${value})`;
  // Each step is a CASE of its own, since DuckDB copies no rows where all of them take the first arm, or the ELSE.
  const arms = Object.entries(usual).map(([from, convert]) => arm(from, convert(member(union, from))));
  if (arms.length > 0) value = sql`CASE ${join(arms, " ")} ELSE ${value} END`;
  return options.othersOnly ? value : sql`CASE ${arm(own, member(union, own))} ELSE ${value} END`;
}
