import type { MirrorProgress, OnProgress, ProgressEvent } from "../model/progress.ts";
import { mirrorProgressText } from "./mirror-text.ts";
import { formatCount, formatDuration, printable, writeNote } from "./print.ts";

const REDRAW_EVERY_MS = 100;
const LOG_EVERY_MS = 10_000;
const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const CLEAR_LINE = "\r\u001b[K";

/** How many questions are waiting for the user's answer. */
let questions = 0;

/** Keeps the progress line from drawing over a question. */
export async function withoutProgress<T>(ask: () => Promise<T>): Promise<T> {
  questions++;
  if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  try {
    return await ask();
  } finally {
    questions--;
  }
}

/** Runs `work` under one line that redraws itself on a terminal, or a plain line now and then anywhere else. */
export async function withProgress<T>(work: (onProgress: OnProgress) => Promise<T>, verbose = false): Promise<T> {
  const { stderr } = process;
  const isTerminal = stderr.isTTY && process.env.TERM !== "dumb";
  const started = performance.now();
  const counts = { found: 0, listed: 0, problems: 0, files: 0, frames: 0 };
  let mirror: MirrorProgress | undefined;

  function status(): string {
    if (mirror) return mirrorProgressText(mirror);
    const elapsed = performance.now() - started;
    const rate = formatCount(Math.round((counts.files * 1000) / elapsed));
    const tables = `${formatCount(counts.listed)} of ${formatCount(counts.found, "table")} listed`;
    const problems = counts.problems > 0 ? `, ${formatCount(counts.problems)} skipped or failed` : "";
    return `${tables}${problems}, ${formatCount(counts.files, "file")} (${rate}/s), ${formatDuration(elapsed)}`;
  }

  function clear(): void {
    if (isTerminal && counts.frames > 0) stderr.write(CLEAR_LINE);
  }

  function onProgress(event: ProgressEvent): void {
    if (event.kind === "files") counts.files += event.count;
    else if (event.kind === "found" || event.kind === "listed") counts[event.kind]++;
    else if (event.kind === "problem") counts.problems++;
    else if (event.kind === "mirror") mirror = event;
    else if (event.kind === "warning") {
      clear();
      writeNote(event.message);
    } else if (verbose) {
      clear();
      writeNote(...`${event.sql};`.split("\n"));
    }
  }

  const draw = () => {
    const line = printable(`${FRAMES[counts.frames++ % FRAMES.length]} ${status()}`);
    stderr.write(CLEAR_LINE + line.slice(0, (stderr.columns || 80) - 1));
  };
  const show = isTerminal ? draw : () => writeNote(status());
  const timer = setInterval(() => questions === 0 && show(), isTerminal ? REDRAW_EVERY_MS : LOG_EVERY_MS);
  try {
    return await work(onProgress);
  } finally {
    clearInterval(timer);
    clear();
  }
}
