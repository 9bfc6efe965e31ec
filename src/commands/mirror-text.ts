import type { MirrorReport } from "../build/mirror/mirror-stage.ts";
import type { Amount, MirrorSummary } from "../model/mirror.ts";
import type { MirrorProgress } from "../model/progress.ts";
import { minuteOf } from "./fresh-text.ts";
import { formatBytes, formatCount, formatDuration } from "./print.ts";

const REASONS = { older: "before --mirror-since", overLimit: "past --mirror-limit", fresh: "fresh" } as const;

const filesText = ({ files, bytes }: Pick<Amount, "files" | "bytes">) =>
  `${formatCount(files, "file")} (${formatBytes(bytes)})`;

const copiesText = (count: number) => formatCount(count, "copy", "copies");

/** `1,680 files (4.1 MB) from 2026-03-01 00:00 UTC in 2 copies (1.2 MB); left at the source: ...` */
export function mirrorText({ mirrored, from, copies, copyBytes, left }: MirrorSummary, isWritten = true): string {
  const since = from === undefined ? "" : ` from ${minuteOf(from)} UTC`;
  const size = isWritten ? ` (${formatBytes(copyBytes)})` : "";
  const held = copies > 0 ? `${filesText(mirrored)}${since} in ${copiesText(copies)}${size}` : "nothing";
  const rest = Object.entries(left).map(([why, amount]) => `${filesText(amount)} ${REASONS[why as keyof typeof left]}`);
  return rest.length > 0 ? `${held}; left at the source: ${rest.join(", ")}` : held;
}

export function mirrorReportText(report: MirrorReport, isWritten: boolean): string {
  const { location, fetchedFiles: files, fetchedBytes: bytes, copiesWritten, copiesRemoved } = report;
  if (files + copiesWritten + copiesRemoved === 0) return `Mirror ${location}: no change.`;
  const [fetched, written] = [filesText({ files, bytes }), copiesText(copiesWritten)];
  return isWritten
    ? `Mirror ${location}: fetched ${fetched}, wrote ${written}, removed ${formatCount(copiesRemoved)}.`
    : `Mirror ${location}: would fetch ${fetched}, and write ${written}.`;
}

export function mirrorProgressText({ files, totalFiles, bytes, totalBytes, timeLeft }: MirrorProgress): string {
  const done = `${formatCount(files)} of ${formatCount(totalFiles, "file")}, ${formatBytes(bytes)} of ${formatBytes(totalBytes)}`;
  return `Mirroring: ${done}, ${files < totalFiles ? `about ${formatDuration(timeLeft)} left` : "writing the last copies"}`;
}
