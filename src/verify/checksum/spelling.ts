// A value's spelling is text that both engines give for it, and that no other value of its type has:
//
//   NULL   7   'it''s'   X'00FF'   2026-03-14   [1, NULL]   {'a': 1, 'b': 2}   (1, 'x')   ~4609434218613702656
//
// The last is the double 1.5. The engines print doubles differently, so the spelling holds their bits.
import { join, name, type Sql, sql } from "../../duckdb/sql.ts";
import { asText, type Dialect } from "./dialects.ts";
import type { ValueType } from "./value-types.ts";

export interface Style {
  readonly dialect: Dialect;
  /** Round doubles to about ten significant digits, as those in views may be sums taken in any order. */
  readonly roughDoubles?: boolean;
}

/** Rough doubles lose their last 18 bits, which leaves 35: steps of at most 6e-11 of the value. */
const ROUGH_STEP = 2 ** 18;
export const ROUGH_DIGITS = 10;
/** Trino takes at most 127 arguments in a call. */
const MOST_ARGUMENTS = 100;

/** An expression for the value's spelling. It is never NULL. */
export function spell(value: Sql, type: ValueType, style: Style, depth = 0): Sql {
  if (!("inner" in type)) return sql`coalesce(${spellScalar(value, type, style)}, 'NULL')`;
  const { dialect } = style;
  const item = name(`item${depth}`);
  const fieldsOf = (row: Sql) =>
    type.inner.map((inner, index) => spell(dialect.field(row, index + 1), inner, style, depth + 1));
  let spelt: Sql;
  if (type.kind === "row") {
    spelt = sql`'(' || ${joinTexts(fieldsOf(value), dialect)} || ')'`;
  } else if (type.kind === "map") {
    const entries = dialect.transform(sql`map_entries(${value})`, item, join(fieldsOf(item), " || ': ' || "));
    spelt = sql`'{' || ${dialect.join(dialect.sort(entries))} || '}'`;
  } else {
    const items = dialect.transform(value, item, spell(item, type.inner[0] as ValueType, style, depth + 1));
    spelt = sql`'[' || ${dialect.join(items)} || ']'`;
  }
  return sql`CASE WHEN ${value} IS NULL THEN 'NULL' ELSE ${spelt} END`;
}

/** Joins any number of texts with a comma and a space. */
export function joinTexts(texts: readonly Sql[], dialect: Dialect): Sql {
  if (texts.length <= MOST_ARGUMENTS) return dialect.join(sql`ARRAY[${join(texts)}]`);
  const halves = [texts.slice(0, texts.length >> 1), texts.slice(texts.length >> 1)];
  return join(
    halves.map((half) => joinTexts(half, dialect)),
    " || ', ' || ",
  );
}

function spellScalar(value: Sql, type: ValueType, style: Style): Sql {
  const { dialect } = style;
  const quoted = (content: Sql) => sql`'''' || replace(${content}, '''', '''''') || ''''`;
  switch (type.kind) {
    case "text":
      return quoted(dialect.string(value));
    case "char":
      return quoted(sql`rpad(${dialect.string(value)}, ${type.length}, ' ')`);
    case "json":
      return quoted(dialect.json(value));
    case "binary":
      return sql`'X''' || ${dialect.hex(value)} || ''''`;
    case "float":
      return spellDouble(sql`CAST(${value} AS double)`, style);
    case "interval":
      return sql`${asText(dialect.milliseconds(value))} || ' ms'`;
    case "timestamp":
      return dialect.timestamp(value, type);
    case "decimal":
    case "date":
    case "time":
      return dialect[type.kind](value);
    default:
      return asText(value);
  }
}

/** All NaNs are one value, and so are 0 and -0. */
function spellDouble(value: Sql, { dialect, roughDoubles }: Style): Sql {
  const bits = dialect.bits(value);
  const kept = roughDoubles ? dialect.and(sql`${bits} + ${ROUGH_STEP / 2}`, -ROUGH_STEP) : bits;
  return sql`CASE WHEN ${dialect.isNan(value)} THEN 'NaN' WHEN ${value} = 0 THEN '~0' ELSE '~' || ${asText(kept)} END`;
}

/** Quoted text comes first, so that nothing inside it is taken for a value. */
const TOKEN = /'[^']*'|~(-?\d+)|(:\d\d)(\.\d+)/g;

/** A spelling for people: doubles as `showDouble` prints them, and times without trailing zeros. */
export function readable(spelling: string, showDouble: (value: number) => string = String): string {
  return spelling.replace(TOKEN, (token, bits?: string, seconds?: string, fraction = "") => {
    if (bits) return showDouble(new Float64Array(BigInt64Array.of(BigInt(bits)).buffer)[0] as number);
    return seconds ? seconds + fraction.replace(/\.?0*$/, "") : token;
  });
}
