// The text that a build, `status` and `list` print.
import type { RunKind } from "../build/outputs/turns.ts";
import type { BuildReport, Changes } from "../build/report.ts";
import type { CatalogStatus } from "../build/status.ts";
import { groupBy } from "../model/group-by.ts";
import type { TableName } from "../model/names.ts";
import type { Problem } from "../model/snapshot.ts";
import type { TableSummary } from "../model/table-summary.ts";
import { countsOf, type Findings, isEmpty, withStatus } from "./findings.ts";
import { freshText } from "./fresh-text.ts";
import { mirrorReportText, mirrorText } from "./mirror-text.ts";
import { asLines, firstFew, formatBytes, formatCount, formatDuration, formatTable } from "./print.ts";

/** Of the lines and names that need no action, a summary shows this many; `list` and `--json` have them all. */
const MOST_SHOWN = 20;

const nameOf = ({ schema, view }: TableName) => `${schema}.${view}`;
const subjectOf = ({ database, table }: Problem) => (table === undefined ? database : `${database}.${table}`);
/** `3 tables, 2 views, 120 files, 1.5 GB (1 empty, 2 skipped)` */
function totalsLine(findings: Findings): string {
  const { files, bytes, built: _, views: _views, ...others } = countsOf(findings);
  const remarks = Object.entries(others).flatMap(([what, count]) =>
    count ? [`${formatCount(count)} ${what === "live" ? "read through a DuckDB extension" : what}`] : [],
  );
  const macros = findings.views.filter(({ kind }) => kind !== "view").length;
  const defined = Object.entries({ view: findings.views.length - macros, macro: macros });
  const totals = [
    formatCount(findings.tables.length, "table"),
    ...defined.flatMap(([what, count]) => (count ? [formatCount(count, what)] : [])),
    formatCount(files, "file"),
    formatBytes(bytes),
  ].join(", ");
  return remarks.length > 0 ? `${totals} (${remarks.join(", ")})` : totals;
}

type Remark = readonly [subject: string, message: string];

/** One line for each distinct message: `a.x, a.y: message`. Past `most` subjects or lines, the rest are counted. */
function section(title: string, remarks: readonly Remark[], most = Infinity): string[] {
  const lines = [...groupBy(remarks, ([, message]) => message)].map(([message, alike]) => {
    const subjects = alike.map(([subject]) => subject);
    return `${firstFew(subjects, most).join(", ")}: ${message}`;
  });
  const shown = firstFew(lines, most, "; `glue-duckdb list` shows them all");
  return shown.length > 0 ? [`${title}:`, ...shown.map((line) => `  ${line}`)] : [];
}

/** The note on an empty table quotes its likely cause, which is then not said again. */
function messagesOf({ notes }: TableSummary): string[] {
  const messages = notes.map((note) => note.message);
  return messages.filter((message) => !messages.some((other) => other !== message && other.includes(message)));
}

function ages(tables: readonly TableSummary[], verb: string, now: number): Remark[] {
  return tables.map((table) => [nameOf(table), `${verb} ${formatDuration(Math.max(0, now - table.listedAt))} ago`]);
}

/** What is skipped, failed or stale. Failed and stale tables are always all named. */
function problemLines(findings: Findings, now: number, most: number): string[] {
  const remarks = (problems: readonly Problem[]) =>
    problems.map((problem): Remark => [subjectOf(problem), problem.message]);
  const failed = withStatus(findings, "failed");
  const isHeldBack = ({ code }: Problem) => code === "suspect-loss" || code === "other-origin";
  const stale = findings.tables.filter((table) => table.stale);
  const staleViews = findings.views.flatMap((view): Remark[] =>
    view.stale ? [[nameOf(view), "kept as last defined"]] : [],
  );
  return [
    ...section("Skipped", remarks(withStatus(findings, "skipped")), most),
    ...section("Failed", remarks(failed.filter((problem) => !isHeldBack(problem)))),
    ...section("Held back", remarks(failed.filter(isHeldBack))),
    ...section("Stale", [...ages(stale, "kept as listed", now), ...staleViews]),
  ];
}

function freshLines({ tables }: Findings, most: number): string[] {
  const remarks = tables.flatMap((table): Remark[] => (table.fresh ? [[nameOf(table), freshText(table.fresh)]] : []));
  return section("Fresh", remarks, most);
}

function mirrorLines({ tables }: Findings, most: number, isWritten = true): string[] {
  const remarks = tables.flatMap((table): Remark[] =>
    table.mirror ? [[nameOf(table), mirrorText(table.mirror, isWritten)]] : [],
  );
  return section("Mirrored", remarks, most);
}

/** The tables' notes, why some are empty, and the problems. */
function detailLines(findings: Findings, most = Infinity): string[] {
  const notes = (table: TableSummary) => messagesOf(table).map((message): Remark => [nameOf(table), message]);
  const current = findings.tables.filter((table) => !table.stale);
  const reused = current.filter((table) => table.listedAt < findings.builtAt);
  return [
    ...section("Reused under --max-age", ages(reused, "listed", findings.builtAt), most),
    ...freshLines(findings, most),
    ...section("Notes", current.filter((table) => !isEmpty(table)).flatMap(notes), most),
    ...section("Empty", current.filter(isEmpty).flatMap(notes), most),
    ...problemLines(findings, findings.builtAt, most),
  ];
}

function changeLines({ added, dropped, changed, filesAdded, filesRemoved }: Changes, total: number): string[] {
  // In a first build everything is added, which the totals have said.
  if (added.length === total && dropped.length === 0) return [];
  const tables = Object.entries({ added, dropped, changed });
  const counts = tables.map(([what, names]) => `${formatCount(names.length)} ${what}`).join(", ");
  return [
    `Tables: ${counts}. Files: ${formatCount(filesAdded)} added, ${formatCount(filesRemoved)} removed.`,
    ...tables
      .filter(([, names]) => names.length > 0)
      .map(([what, names]) => `  ${what}: ${firstFew(names.map(nameOf), MOST_SHOWN).join(", ")}`),
  ];
}

/** The report of a refresh has only the tables named. */
const OPENINGS = {
  build: { done: "Built", dryRun: "would have" },
  refresh: { done: "Refreshed", dryRun: "would get these anew" },
};

export function summaryLines(report: BuildReport, elapsed: number, run: RunKind): string[] {
  const opening = report.written
    ? `${OPENINGS[run].done} ${report.out} in ${formatDuration(elapsed)}`
    : `Dry run, nothing written. ${report.out} ${OPENINGS[run].dryRun}`;
  return [
    `${opening}: ${totalsLine(report)}.`,
    ...changeLines(report.changes, report.tables.length + report.views.length),
    ...(report.mirror ? [mirrorReportText(report.mirror, report.written)] : []),
    ...mirrorLines(report, MOST_SHOWN, report.written),
    ...detailLines(report, MOST_SHOWN),
    ...section(
      "Your own views that no longer work",
      report.brokenViews.map((view) => [nameOf(view), view.message]),
    ),
  ];
}

/** What `status` prints. */
export function statusText(status: CatalogStatus, tooOld: boolean): string {
  const now = status.builtAt + status.age;
  const remark = tooOld ? ", which is past --max-age" : "";
  const lines = [
    `${status.catalog} was built ${formatDuration(status.age)} ago${remark}: ${totalsLine(status)}.`,
    ...mirrorLines(status, MOST_SHOWN),
    ...freshLines(status, MOST_SHOWN),
    ...problemLines(status, now, MOST_SHOWN),
  ];
  return asLines(lines);
}

/** What `list` prints. */
export function listText(findings: Findings): string {
  const rows = findings.tables.map((table) => {
    const sizes = [formatCount(table.partitions), formatCount(table.files), formatBytes(table.bytes)];
    return [
      nameOf(table),
      table.format,
      table.keys.join(", "),
      ...sizes.map((size) => (table.live ? "-" : size)),
      table.location,
    ];
  });
  const heading = ["Table", "Format", "Keys", "Partitions", "Files", "Size", "Location"];
  const views = findings.views.map((view) => [nameOf(view), view.kind, view.dialect, view.file ?? "Glue"]);
  return [
    rows.length > 0 ? `${formatTable(heading, rows, { right: [3, 4, 5] })}\n` : "",
    views.length > 0 ? `${formatTable(["View", "Kind", "Dialect", "Defined in"], views)}\n` : "",
    asLines([`${totalsLine(findings)}.`, ...detailLines(findings)]),
  ].join("");
}
