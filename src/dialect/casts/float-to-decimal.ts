// A float as a decimal. Athena rounds the digits that it would print, and DuckDB the binary value: 1.005 is 1.01 or 1.00.
import { type Sql, sql } from "../../duckdb/sql.ts";
import { isOfKeys } from "../pruning.ts";
import { type DecimalType, duckdbType, VARCHAR } from "../types.ts";
import { compose, fill, orNull, template, type Value } from "../value.ts";
import { fromText } from "./from-text.ts";

/** No two numbers of up to this many digits are the same double. */
const DOUBLE_DIGITS = 15;

const throughText = (value: Value, type: DecimalType) =>
  fromText(template(VARCHAR, "CAST($1 AS VARCHAR)", value), type) as Value;

export function floatToDecimal(value: Value, type: DecimalType): Value {
  // A tie, such as 1.005 between 1.00 and 1.01, has one digit more than the scale.
  const wholeDigits = DOUBLE_DIGITS - type.scale - 1;
  if (value.type.kind !== "double" || wholeDigits < 0 || isOfKeys(value)) return throughText(value, type);

  // The double nearest to a tie prints as that tie. So rounding up from that double is rounding the printed digits.
  const unit = `1e${type.scale}`;
  const below = `floor(abs($1) * ${unit})`;
  const rounded = `sign($1) * (${below} + CAST(abs($1) >= (${below} + 5e-1) / ${unit} AS DOUBLE)) / ${unit}`;
  return compose(type, [value], (x) => {
    const converted = (cast: string, otherwise: Sql) => {
      const arm = `WHEN abs($1) < 1e${wholeDigits} THEN ${cast}(${rounded} AS ${duckdbType(type)})`;
      return sql`CASE ${fill(arm, [x.sql])} ELSE ${otherwise} END`;
    };
    const large = throughText(x, type);
    return { sql: converted("CAST", large.sql), orNull: converted("TRY_CAST", orNull(large).sql) };
  });
}
