// Which types Athena converts to which without being asked.
import { invalid } from "./refusal.ts";
import {
  type DecimalType,
  decimal,
  formatType,
  INTEGER_DIGITS,
  innerTypes,
  isFloat,
  isInteger,
  isNumber,
  type Kind,
  type Type,
  UNKNOWN,
  VARCHAR,
  withInnerTypes,
} from "./types.ts";

const NUMBERS: readonly Kind[] = ["tinyint", "smallint", "integer", "bigint", "decimal", "real", "double"];
const TIMES: readonly Kind[] = ["date", "timestamp", "timestamptz"];

export function asDecimal(type: Type): DecimalType {
  return type.kind === "decimal" ? type : decimal(INTEGER_DIGITS[type.kind] ?? 1, 0);
}

export const precisionOf = (type: Type): number => ("precision" in type ? type.precision : 0);

/** A value with no zone takes the session's, which in Athena is UTC. */
const zoneOf = (type: Type) => (type.kind === "timestamptz" ? type.zone : "UTC");

/** The narrowest type that both convert to, if there is one. */
export function commonType(a: Type, b: Type): Type | undefined {
  if (a.kind === "unknown") return b;
  if (b.kind === "unknown") return a;
  if (isNumber(a) && isNumber(b)) {
    const wider = NUMBERS.indexOf(a.kind) > NUMBERS.indexOf(b.kind) ? a : b;
    if (isFloat(wider) || isInteger(wider)) return wider;
    const [x, y] = [asDecimal(a), asDecimal(b)];
    const scale = Math.max(x.scale, y.scale);
    return decimal(Math.max(x.precision - x.scale, y.precision - y.scale) + scale, scale);
  }
  if (TIMES.includes(a.kind) && TIMES.includes(b.kind)) {
    const precision = Math.max(precisionOf(a), precisionOf(b));
    if (a.kind === "timestamptz" || b.kind === "timestamptz") {
      return { kind: "timestamptz", precision, zone: zoneOf(a) === zoneOf(b) ? zoneOf(a) : undefined };
    }
    return a.kind === "date" && b.kind === "date" ? a : { kind: "timestamp", precision };
  }
  if (a.kind !== b.kind) return undefined;
  if (a.kind === "varchar") return VARCHAR;
  if (a.kind === "json" && b.kind === "json") return { ...a, sorted: a.sorted || b.sorted, spelt: a.spelt && b.spelt };
  if (a.kind === "char" && b.kind === "char") return a.length > b.length ? a : b;

  const [left, right] = [innerTypes(a), innerTypes(b)];
  if (left.length !== right.length) return undefined;
  const inner = left.map((type, index) => commonType(type, right[index] as Type));
  if (!inner.every((type) => type !== undefined)) return undefined;
  if (a.kind !== "row" || b.kind !== "row") return withInnerTypes(a, inner);
  const names = a.fields.map(({ name }, index) => (name === b.fields[index]?.name ? name : undefined));
  return { kind: "row", fields: inner.map((type, index) => ({ name: names[index], type })) };
}

/** `what` names the construct that needs one type, for the error. */
export function commonTypeOf(types: readonly Type[], what: string): Type {
  return types.reduce((a, b) => {
    const common = commonType(a, b);
    if (common) return common;
    throw invalid(`${what} cannot mix ${formatType(a)} and ${formatType(b)}; cast one of them`);
  }, UNKNOWN);
}
