import { CatalogError } from "../model/errors.ts";
import { type Problem, sortTables } from "../model/snapshot.ts";
import type { TableSummary } from "../model/table-summary.ts";
import { summariseView, type ViewSummary } from "../model/views.ts";
import type { AwsOptions } from "../storage/aws/settings.ts";
import { type OpenOutput, withOutput } from "./open-output.ts";
import { summariseStored } from "./stored-catalog.ts";

export interface StatusOptions extends AwsOptions {
  /** A database or script, at a local path or `s3://bucket/key`. */
  readonly catalog: string;
  readonly signal?: AbortSignal;
}

export interface CatalogStatus {
  readonly catalog: string;
  /** When the last whole build listed, in epoch milliseconds. A refresh does not move it. */
  readonly builtAt: number;
  /** Milliseconds since `builtAt`. */
  readonly age: number;
  readonly tables: readonly TableSummary[];
  readonly views: readonly ViewSummary[];
  readonly problems: readonly Problem[];
}

/**
 * Reads a built catalog's age, tables and problems. It calls no Glue, and does not wait for a running build.
 *
 * @example
 * const { age, tables } = await catalogStatus({ catalog: "catalog.duckdb" });
 */
export async function catalogStatus({ catalog, ...options }: StatusOptions): Promise<CatalogStatus> {
  const read = async ({ existing }: OpenOutput) => existing?.catalog;
  const stored = await withOutput({ ...options, out: catalog, dryRun: true, cache: false }, read).catch((cause) => {
    if (cause?.code === "foreign-output" || cause?.code === "bad-output") return undefined;
    throw cause;
  });
  if (!stored) {
    const message = `There is no readable catalog at ${catalog}; give --catalog a file from \`glue-duckdb build\` or \`attach\`.`;
    throw new CatalogError("not-a-catalog", message);
  }
  const { builtAt, tables, problems } = stored;
  const views = sortTables(stored.views.map(summariseView));
  return {
    catalog,
    builtAt,
    age: Math.max(0, Date.now() - builtAt),
    tables: tables.map(summariseStored),
    views,
    problems,
  };
}
