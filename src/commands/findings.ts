import type { Problem } from "../model/snapshot.ts";
import type { TableSummary } from "../model/table-summary.ts";
import type { ViewSummary } from "../model/views.ts";

/** What a build, `list` and `status` all report. */
export interface Findings {
  readonly builtAt: number;
  readonly tables: readonly TableSummary[];
  readonly views: readonly ViewSummary[];
  readonly problems: readonly Problem[];
}

export const isEmpty = (table: TableSummary) => table.files === 0 && !table.live;
export const withStatus = ({ problems }: Findings, status: Problem["status"]) =>
  problems.filter((p) => p.status === status);

/** 3 says that the result is there, but a table that we support failed. */
export function exitCodeOf(findings: Findings): number {
  return withStatus(findings, "failed").length > 0 ? 3 : 0;
}

export function countsOf(findings: Findings) {
  const { tables, views } = findings;
  const stale = tables.filter((table) => table.stale).length;
  return {
    built: tables.length - stale,
    views: views.length,
    stale: stale + views.filter((view) => view.stale).length,
    empty: tables.filter(isEmpty).length,
    live: tables.filter((table) => table.live).length,
    skipped: withStatus(findings, "skipped").length,
    failed: withStatus(findings, "failed").length,
    files: tables.reduce((sum, table) => sum + table.files, 0),
    bytes: tables.reduce((sum, table) => sum + table.bytes, 0),
  };
}

/** For `--json`: with counts, and times as ISO text. */
export function jsonOf<T extends Findings>(report: T) {
  const iso = (time: number) => new Date(time).toISOString();
  const tables = report.tables.map((table) => ({
    ...table,
    listedAt: iso(table.listedAt),
    ...(table.fresh && { fresh: { ...table.fresh, from: iso(table.fresh.from), to: iso(table.fresh.to) } }),
    ...(table.mirror?.from !== undefined && { mirror: { ...table.mirror, from: iso(table.mirror.from) } }),
  }));
  return { counts: countsOf(report), ...report, builtAt: iso(report.builtAt), tables };
}
