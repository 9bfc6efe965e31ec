// A view's columns as Glue declares them.
import { cast, coercesTo } from "../casts/cast.ts";
import { invalid } from "../refusal.ts";
import { formatType, innerTypes, isNested, type Type, uncut } from "../types.ts";
import { projected } from "./outputs.ts";
import type { Rows, Session } from "./scope.ts";

type Declared = readonly { readonly name: string; readonly type: Type }[];

const NEXT_STEP = "create the view again in Athena";

/** Whether the engine that made the view took `1.5` for a decimal, as Trino does. */
export function showsDecimalLiterals({ outputs }: Rows, declared: Declared): boolean {
  return outputs.some(({ type }, index) => type.kind === "double" && declared[index]?.type.kind === "decimal");
}

export function asDeclared(rows: Rows, declared: Declared, session: Session): Rows {
  if (declared.length !== rows.outputs.length) {
    throw invalid(
      `The view declares ${declared.length} columns and its query gives ${rows.outputs.length}; ${NEXT_STEP}`,
    );
  }
  return projected(rows, session, ({ value }, index) => {
    const { name, type } = declared[index] as Declared[number];
    // Athena worked out each varchar's length from the query, so nothing needs cutting to it.
    if (fits(value.type, type)) return { name, value: cast(value, uncut(type)) };
    throw invalid(
      `The view declares ${name} as ${formatType(type)}, and its query gives ${formatType(value.type)}; ${NEXT_STEP}`,
    );
  });
}

/** Athena refuses a view whose tables have changed under it, where a cast could change the values. */
function fits(given: Type, declared: Type): boolean {
  if (isNested(given) && given.kind === declared.kind) {
    const [from, to] = [innerTypes(given), innerTypes(declared)];
    return from.length === to.length && from.every((type, index) => fits(type, to[index] as Type));
  }
  // Athena's engine versions differ in these, and a view keeps the types of the one that made it.
  if (given.kind === "decimal" && declared.kind === "decimal") return given.scale <= declared.scale;
  const isEither = (...kinds: string[]) => kinds.includes(given.kind) && kinds.includes(declared.kind);
  return isEither("timestamp", "timestamptz") || isEither("char", "varchar") || coercesTo(given, declared);
}
