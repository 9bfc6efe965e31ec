import { createReadStream } from "node:fs";
import { checkProxy } from "../emit/options.ts";
import { sortTables } from "../model/snapshot.ts";
import { type SourceName, summariseView } from "../model/views.ts";
import { brokenViews } from "./broken-views.ts";
import { recordOptions } from "./built-with.ts";
import { openDraft } from "./draft.ts";
import { type FillOptions, fillDraft } from "./fill.ts";
import { MirrorStage } from "./mirror/mirror-stage.ts";
import { addThreadsFor } from "./open-engine.ts";
import { type OpenOutput, type OutputOptions, withOutput } from "./open-output.ts";
import { temporaryWorkspace } from "./outputs/output.ts";
import { inTurn } from "./outputs/turns.ts";
import type { RefreshScope } from "./refresh-scope.ts";
import { type BuildReport, changesOf } from "./report.ts";
import { Writer } from "./writer.ts";

export interface BuildOptions extends FillOptions, OutputOptions {}

type Settings = Omit<BuildOptions, "out">;

/**
 * Builds or rebuilds a catalog. The output is replaced whole or not at all: when this throws, it is untouched. A table
 * that fails keeps its last good version, and is among the report's `problems`. It waits its turn behind a refresh.
 *
 * @example
 * const { tables, problems, changes } = await buildCatalog({ out: "catalog.duckdb", include: ["^sales$"] });
 */
export async function buildCatalog(options: BuildOptions): Promise<BuildReport> {
  checkProxy(options.proxy);
  const settings = { ...options, format: options.format ?? "duckdb" };
  return inTurn("build", options, () => withOutput(settings, (opened) => buildInto(opened, settings)));
}

/** Builds the script and hands it over once it is whole. There is no earlier output to keep anything from. */
export async function streamScript(
  options: Settings,
  write: (chunks: AsyncIterable<string>) => Promise<void>,
): Promise<BuildReport> {
  checkProxy(options.proxy);
  const settings = { ...options, out: "the script", format: "sql" } as const;
  const openOutput = async () => ({
    ...temporaryWorkspace(),
    label: settings.out,
    fileName: "",
    existing: undefined,
    publish: (staged: string) => write(createReadStream(staged, "utf8")),
  });
  return withOutput(settings, (opened) => buildInto(opened, settings), openOutput);
}

/** Drafts the catalog, fills it, reports what changed and publishes it. With a `scope`, this is a refresh. */
export async function buildInto(opened: OpenOutput, options: Settings, scope?: RefreshScope): Promise<BuildReport> {
  const { connection, session, output, existing } = opened;
  const { format = "duckdb", dryRun = false, onProgress, signal } = options;
  const writer = new Writer(opened, { ...options, onStatement: (sql) => onProgress?.({ kind: "statement", sql }) });
  const interrupt = () => void writer.stop();
  signal?.addEventListener("abort", interrupt);
  try {
    const recorded = (scope && existing?.catalog?.builtWith?.options) ?? recordOptions(options);
    const earlier = existing?.catalog?.tables ?? [];
    const mirror = new MirrorStage({ session, output, earlier, covers: scope?.covers }, options);
    const draft = await openDraft(format, { connection, writer, output, existing, recorded });
    await writer.start(draft.alias);
    const filled = await fillDraft({ session, writer, draft, scope, mirror }, options);
    const { views = [] } = filled;
    const summaries = filled.drafted.map((one) => one.summary);
    await addThreadsFor(
      connection,
      summaries.reduce((files, summary) => files + summary.files, 0),
    );
    const changes = await changesOf(connection, draft, filled.drafted, views);
    const broken = await brokenViews(connection, draft, { tables: filled.tables, views }, options);
    // Readers sign in with the recorded profile, and not with that of a refresh, or of a build that was held back.
    const { profile } = filled.builtWith.options as FillOptions;
    const staged = await draft.finish(filled, { ...options, profile });
    signal?.throwIfAborted();
    if (!dryRun) await output.publish(staged);
    const mirrored = await mirror.finish(filled.tables);
    const isReported = ({ database, table }: SourceName) => scope?.covers(database, table) ?? true;
    return {
      out: output.label,
      written: !dryRun,
      builtAt: filled.listedAt,
      tables: sortTables(summaries.filter(isReported)),
      views: sortTables(views.map(summariseView).filter(isReported)),
      problems: filled.newProblems,
      changes,
      brokenViews: broken,
      ...(mirrored && { mirror: mirrored }),
    };
  } finally {
    signal?.removeEventListener("abort", interrupt);
    await writer.stop();
  }
}
