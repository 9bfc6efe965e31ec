import { flagName } from "../config/options.ts";
import type { Explanation } from "../explain/explain.ts";
import type { Timeline } from "../explain/timeline.ts";
import { freshText } from "./fresh-text.ts";
import { mirrorText } from "./mirror-text.ts";
import { hasSmallFiles } from "./next-step.ts";
import { asLines, firstFew, formatBytes, formatCount, formatDuration } from "./print.ts";

const LABEL_WIDTH = 12;
const BAR_WIDTH = 40;
const MOST_COLUMNS = 12;

const LAYOUTS: Record<Explanation["layout"]["kind"], string> = {
  unpartitioned: "none",
  registered: "named one by one by the source",
  projected: "projected",
  delta: "from the Delta log",
  iceberg: "from Iceberg's metadata",
};

/** Each text on a line of its own, with the label before the first. */
export function labelled(rows: Record<string, readonly string[]>): string[] {
  return Object.entries(rows).flatMap(([label, texts]) =>
    texts.map((text, index) => (index === 0 ? label : "").padEnd(LABEL_WIDTH) + text),
  );
}

/** What `explain` prints. */
export function explanationText(explanation: Explanation): string {
  const { summary, layout, columns } = explanation;
  const keys = allKeys(explanation);
  const projection = Object.entries(layout.kind === "projected" ? layout.properties : {});
  const rows: Record<string, readonly string[]> = {
    Location: [summary.location],
    Format: [[summary.format, ...optionsText(explanation.formatOptions)].join(", ")],
    Columns: [firstFew(columns, MOST_COLUMNS).join(", ")],
    Keys: keys.length > 0 ? [keys.join(", ") + (explanation.partitionTime ? "; they give _partition_time" : "")] : [],
    Partitions: [LAYOUTS[layout.kind], ...projection.map(([property, value]) => `${property} = ${value}`)],
    Expected: explanation.expected,
    Found: summary.live ? ["DuckDB finds the files for each query"] : [foundLine(explanation), ...explanation.found],
    Mirror: summary.mirror ? [mirrorText(summary.mirror), summary.mirror.location] : [],
    Fresh: summary.fresh ? [freshText(summary.fresh)] : [],
    Notes: [...summary.notes.map((note) => note.message), ...advice(explanation)],
    Filter: filterLines(explanation),
  };
  const lines = [
    `${summary.schema}.${summary.view}`,
    "",
    ...labelled(rows),
    ...chart(explanation.timeline),
    ...athenaLines(explanation),
  ];
  return asLines(lines);
}

/** `dialect "openx"`, `dots in keys`. Only `--json` has the options that are whole structures, such as a crawl's fields. */
function optionsText(options: Explanation["formatOptions"]): string[] {
  return Object.entries(options).flatMap(([option, value]) => {
    const words = flagName(option).replaceAll("-", " ");
    if (value === true) return words;
    const isPlain = [value].flat(2).every((item) => typeof item === "string" || typeof item === "number");
    return isPlain && JSON.stringify(value) !== "[]" ? `${words} ${JSON.stringify(value)}` : [];
  });
}

function allKeys({ keys, hiddenKeys }: Explanation): string[] {
  return [...keys, ...hiddenKeys.map((key) => `${key} (hidden)`)];
}

function athenaLines({ athena }: Explanation): string[] {
  if (!athena) return [];
  return "ddl" in athena ? ["", "In Athena:", ...athena.ddl.trimEnd().split("\n")] : ["", athena.reason];
}

function foundLine(explanation: Explanation): string {
  const { summary, deletedRows } = explanation;
  const deleted = deletedRows > 0 ? `, with ${formatCount(deletedRows, "deleted row")}` : "";
  const partitions = allKeys(explanation).length > 0 ? ` in ${formatCount(summary.partitions, "partition")}` : "";
  const age = Date.now() - summary.listedAt;
  const listed = age < 60_000 ? "" : `, listed ${formatDuration(age)} ago`;
  return `${formatCount(summary.files, "file")}, ${formatBytes(summary.bytes)}${partitions}${deleted}${listed}${summary.stale ? " (stale)" : ""}`;
}

function advice({ summary, keys }: Explanation): string[] {
  if (!hasSmallFiles(summary)) return [];
  const { files, bytes } = summary;
  const remedy = keys.length > 0 ? "filter on the keys, or compact them" : "partition or compact them";
  return [`Files average ${formatBytes(bytes / files)}, and a query makes requests for each one; ${remedy}.`];
}

function filterLines({ filter, summary }: Explanation): string[] {
  if (!filter) return [];
  const files = `${formatCount(filter.files)} of ${formatCount(summary.files, "file")}`;
  const lines = [filter.where, `reads ${files}, ${formatBytes(filter.bytes)} of ${formatBytes(summary.bytes)}`];
  if (filter.mirrored) {
    const { files: held, copies } = filter.mirrored;
    lines.push(
      `the view reads ${formatCount(held)} of those from ${formatCount(copies, "copy", "copies")} in the mirror`,
    );
    if (held === filter.files) return lines;
  }
  if (filter.viewPrunes) return lines;
  return [
    ...lines,
    "That holds for `glue-duckdb query`. The catalog's view reads more files: compare bare keys or _partition_time",
    "with constants, or use the macro.",
  ];
}

function chart({ by, periods }: Timeline): string[] {
  if (periods.length < 2) return [];
  const most = Math.max(...periods.map((period) => period.files));
  const bars = periods.map(({ start, files }) => {
    const bar = "█".repeat(Math.ceil((files / most) * BAR_WIDTH));
    return `${start}  ${formatCount(files).padStart(formatCount(most).length)}  ${bar}`.trimEnd();
  });
  return ["", `Files by ${by} (UTC):`, ...bars];
}
