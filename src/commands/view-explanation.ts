import type { ViewExplanation } from "../explain/explain-view.ts";
import type { Dialect } from "../model/views.ts";
import { labelled } from "./explanation.ts";
import { asLines } from "./print.ts";

const DIALECTS: Record<Dialect, string> = { athena: "Athena's", duckdb: "DuckDB's" };

/** What `explain` prints for a view. The source's lines are numbered, since a problem names one. */
export function viewExplanationText({
  schema,
  view,
  definition,
  stale,
  sql,
  columns = [],
  reads = [],
  problems,
}: ViewExplanation): string {
  const { file, macro, texts } = definition;
  const facts = labelled({
    Kind: [`${macro?.kind ?? "view"}, from ${file?.path ?? "Glue"}${stale ? "; this is its last good version" : ""}`],
    Columns: columns.length > 0 ? [columns.map(({ name, type }) => `${name} ${type}`).join(", ")] : [],
    Reads: reads.map(({ database, table }) => `${database}.${table}`),
    [sql === undefined ? "Not built" : "Notes"]: problems,
  });
  const sources = texts.flatMap((text) => [
    "",
    `As written, in ${DIALECTS[text.dialect]} SQL:`,
    ...linesOf(text.sql).map((line, index) => `${String(index + (file?.line ?? 1)).padStart(4)}  ${line}`),
  ]);
  const isTranslated = sql !== undefined && sql !== texts[0]?.sql;
  const translation = isTranslated ? ["", "As DuckDB runs it:", ...linesOf(sql).map((line) => `  ${line}`)] : [];
  return asLines([`${schema}.${view}`, "", ...facts, ...sources, ...translation]);
}

const linesOf = (text: string) => text.replaceAll("\t", "  ").trimEnd().split(/\r?\n/);
