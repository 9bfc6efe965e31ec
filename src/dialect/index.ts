// What the rest of the program uses of the translator from Athena's SQL to DuckDB's.
export { TranslationError } from "./refusal.ts";
export type { Relation, RelationColumn, TableName, TranslateOptions, Translation } from "./relation.ts";
export type { ParsedQuery } from "./translator.ts";
export { athenaType, duckdbType, formatType, type Type } from "./types.ts";

/** Gives `parse` and `parseType`. The parser is large, so it is loaded only when there is SQL to translate. */
export const loadTranslator = () => import("./translator.ts");
