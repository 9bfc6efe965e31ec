import type { BuildReport } from "../build/report.ts";
import { isS3 } from "../model/location.ts";
import { escapeRegex } from "../model/regex-text.ts";
import type { TableSummary } from "../model/table-summary.ts";
import { shellWord } from "../schedule/shell-word.ts";
import { isEmpty } from "./findings.ts";
import { formatBytes, formatCount } from "./print.ts";

/** Past these, the requests for each file cost more than its bytes. */
const SMALL_FILES = { count: 1000, bytes: 1_000_000 };

/** Whether the mirror would make this table much faster. */
export function hasSmallFiles({ files, bytes, mirror }: TableSummary): boolean {
  return !mirror && files >= SMALL_FILES.count && bytes / files < SMALL_FILES.bytes;
}

/** After a first build of a database: how to query it, and the one step that would help most. */
export function nextStepLines(report: BuildReport): string[] {
  const { out, written, tables, changes } = report;
  const isFirst = changes.added.length >= tables.length && changes.dropped.length === 0;
  if (!written || !isFirst) return [];
  const catalog = shellWord(out);
  const query = `glue-duckdb setup --catalog ${catalog} > setup.sql && duckdb -readonly -init setup.sql ${catalog}`;
  return [...(isS3(out) ? [] : [`To query it: ${query}`]), `Next: ${bestStep(report)}`];
}

function bestStep({ out, tables, problems }: BuildReport): string {
  const failed = problems.filter(({ status }) => status === "failed");
  if (failed.some(({ code }) => code === "access-denied")) {
    return "allow what was denied above (docs/iam.md has the policy), and build again.";
  }
  if (failed.length > 0) return "mend what failed above, or leave it out with --exclude, and build again.";

  const empty = tables.filter(isEmpty);
  if (empty[0] && empty.length * 2 >= tables.length) {
    return `see why tables are empty: glue-duckdb explain ${shellWord(`${empty[0].database}.${empty[0].table}`)}`;
  }
  // Dashboards stand on views.
  const view = problems.find(({ code }) => code === "untranslatable-sql");
  if (view) {
    const explain = `glue-duckdb explain ${shellWord(`${view.database}.${view.table}`)}`;
    return `write each skipped view that your dashboards need in a file for --sql. To see the SQL of one: ${explain}`;
  }
  if (problems.some(({ code }) => code === "missing-table")) {
    return "bring in the tables that the skipped views read (see --include and --exclude), and build again.";
  }
  const [slowest] = tables.filter(hasSmallFiles).sort((a, b) => b.files - a.files);
  if (slowest) {
    const { database, table, files, bytes } = slowest;
    const pattern = `^${escapeRegex(`${database}.${table}`)}$`;
    const why = `${database}.${table} has ${formatCount(files, "file")} of about ${formatBytes(bytes / files)}`;
    return `${why}, so its charts gain most from a mirror: add --mirror ${shellWord(pattern)}`;
  }
  return tables.some(({ source, location }) => source === "glue" && isS3(location)) && !isS3(out)
    ? `compare its rows with Athena's: glue-duckdb verify --catalog ${shellWord(out)}`
    : "keep it up to date: run `glue-duckdb schedule cron` with this build's options.";
}
