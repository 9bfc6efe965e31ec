import { groupBy } from "../model/group-by.ts";
import type { Difference, Scan, VerifiedTable, VerifyPlan, VerifyReport } from "../verify/report.ts";
import { asLines, firstFew, formatBytes, formatCount, formatTable } from "./print.ts";

const MOST_DIFFERENCES = 5;
const MOST_NAMES = 5;
const MOST_COLUMNS = 8;
/** Beside the columns that differ, this many others help to tell which row it is. */
const CONTEXT_COLUMNS = 3;
const WIDEST_CELL = 48;

const CAUSES = {
  changed: "Changed since the build",
  documented: "A documented difference (docs/formats.md)",
  unexplained: "Unexplained",
} as const;

const someNames = (names: readonly string[]) => firstFew(names, MOST_NAMES).join(", ");

function scanText({ bytes, cost }: Scan): string {
  if (cost === undefined) return formatBytes(bytes);
  return `${formatBytes(bytes)}, which costs ${cost < 0.01 ? "under $0.01" : `about $${cost.toFixed(2)}`}`;
}

export function planText(plan: VerifyPlan): string[] {
  const { engine, tables, views, overLimit } = plan;
  const subjects = formatCount(tables, "table") + (views > 0 ? ` and ${formatCount(views, "view")}` : "");
  const limit = `--max-scan ${formatBytes(plan.maxScan)}`;
  return [
    `Comparing ${subjects} with ${engine}. It will scan up to ${scanText(plan)}; differences take more, up to ${limit}.`,
    ...(overLimit.length > 0 ? [`Left out, since they do not fit under ${limit}: ${someNames(overLimit)}.`] : []),
  ];
}

export function tableText(table: VerifiedTable, engine: string): string {
  const { name, status, differences } = table;
  const partitions = formatCount(table.partitions, table.sampled ? "sampled partition" : "partition");
  const extent = formatCount(table.rows, "row") + (table.sampled || table.partitions > 1 ? ` in ${partitions}` : "");
  const detail = table.message ?? (table.partitions > 0 || status === "same" ? extent : "no rows were compared");
  const more = differences.length - MOST_DIFFERENCES;
  return asLines([
    `${status.padEnd("unverified".length)}  ${name}: ${detail}`,
    ...differences.slice(0, MOST_DIFFERENCES).flatMap((difference) => differenceLines(difference, engine)),
    ...(more > 0 ? [`  ${formatCount(more, "more difference")}; --json has them all.`] : []),
  ]);
}

function differenceLines(difference: Difference, engine: string): string[] {
  const { partition, columns, rows, cause, reason } = difference;
  const place = Object.entries(partition).map(([key, value]) => `${key}=${value ?? "NULL"}`);
  const findings = [
    ...(place.length > 0 ? [place.join("/")] : []),
    ...(columns.length > 0 ? [`${columns.length === 1 ? "column" : "columns"} ${someNames(columns)}`] : []),
    ...(rows && rows.catalog !== rows.remote
      ? [`${formatCount(rows.catalog, "row")} in the catalog and ${formatCount(rows.remote)} in ${engine}`]
      : []),
  ];
  const details = [`${CAUSES[cause]}: ${reason}`, ...exampleLines(difference, engine)];
  return [`  ${findings.join(": ") || "the whole table"}`, ...details.map((line) => `    ${line}`)];
}

function exampleLines({ examples, columns }: Difference, engine: string): string[] {
  const names = Object.keys(examples[0]?.values ?? {});
  if (names.length === 0) return [];
  const context = names
    .filter((name) => !columns.includes(name))
    .slice(0, columns.length ? CONTEXT_COLUMNS : undefined);
  const shown = [...context, ...columns].slice(0, MOST_COLUMNS);
  const rows = examples.map(({ side, count, values }, at) => {
    const counterpart = examples[side === "catalog" ? at + 1 : at - 1]?.values ?? {};
    const label = (side === "catalog" ? "catalog" : engine) + (count > 1 ? ` (${formatCount(count)} times)` : "");
    return [label, ...shown.map((name) => shorten(values[name] ?? "", counterpart[name] ?? ""))];
  });
  return formatTable(["only in", ...shown], rows)
    .trimEnd()
    .split("\n");
}

/** Cuts a long value down to the part where it first differs from the other side's. */
function shorten(value: string, other: string): string {
  if (value.length <= WIDEST_CELL) return value;
  let shared = 0;
  while (value !== other && value[shared] === other[shared]) shared++;
  const start = Math.max(0, shared - WIDEST_CELL / 2);
  const end = start + WIDEST_CELL;
  return `${start > 0 ? "..." : ""}${value.slice(start, end)}${end < value.length ? "..." : ""}`;
}

/** What was not compared, and the totals. */
export function closingText({ tables, plan, scanned }: VerifyReport): string {
  const overLimit = new Set(plan.overLimit);
  const unlisted = tables.filter(({ name, status }) => status === "skipped" || overLimit.has(name));
  const reasons = [...groupBy(unlisted, ({ status, message }) => `${status} ${message}`).values()].map((alike) => {
    const names = someNames(alike.map(({ name }) => name));
    return tableText({ ...(alike[0] as VerifiedTable), name: names }, plan.engine);
  });
  const counts = [...groupBy(tables, ({ status }) => status)].map(([status, { length }]) => `${length} ${status}`);
  const hint = tables.some(({ sampled }) => sampled) ? " --all compares every partition." : "";
  const totals = `${counts.join(", ") || "Nothing to compare"}. ${plan.engine} scanned ${scanText(scanned)}.${hint}`;
  return `${reasons.join("")}\n${totals}\n`;
}
