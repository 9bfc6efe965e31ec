import { explainTable } from "../explain/explain.ts";
import type { ViewExplanation } from "../explain/explain-view.ts";
import { builtTable, listedTable } from "../explain/find-table.ts";
import { UsageError } from "../model/errors.ts";
import { IsViewError } from "../model/views.ts";
import type { Invocation } from "./command.ts";
import type { explainFlags } from "./explain.ts";
import { explanationText } from "./explanation.ts";
import { writeJson, writeOut } from "./print.ts";
import { withProgress } from "./progress.ts";
import { discoverOptionsOf } from "./source-flags.ts";
import { viewExplanationText } from "./view-explanation.ts";

type ExplainInvocation = Invocation<typeof explainFlags>;

export async function printExplanation(invocation: ExplainInvocation): Promise<number> {
  const { flags, argument } = invocation;
  const found = await findTable(invocation).catch((error) => findView(invocation, error));
  if ("table" in found) {
    const explanation = await explainTable(found.table, flags.where, found.options);
    await (flags.json ? writeJson(explanation) : writeOut(explanationText(explanation)));
  } else if (flags.where) {
    throw new UsageError(`--where counts a table's files, and ${argument} is a view; explain a table that it reads.`);
  } else {
    await (flags.json ? writeJson(found) : writeOut(viewExplanationText(found)));
  }
  return 0;
}

async function findTable(invocation: ExplainInvocation) {
  const { flags, argument } = invocation;
  const options = discoverOptionsOf(invocation);
  if (flags.catalog) return builtTable(argument, flags.catalog, options);
  const table = await withProgress((onProgress) => listedTable(argument, { ...options, onProgress }));
  return { table, options: flags };
}

/** Throws `notATable`, the reason why no table was found, unless the name is a view's. */
async function findView(invocation: ExplainInvocation, notATable: unknown): Promise<ViewExplanation> {
  const { flags, argument } = invocation;
  const { builtView, liveView } = await import("../explain/explain-view.ts");
  const options = discoverOptionsOf(invocation);
  if (notATable instanceof IsViewError) return liveView(notATable.definition, options);
  const view = flags.catalog && (await builtView(argument, flags.catalog, options));
  if (!view) throw notATable;
  return view;
}
