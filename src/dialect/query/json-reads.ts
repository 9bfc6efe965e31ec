// Which paths an aggregating SELECT reads from each column of JSON text, so that one parse can serve several.
// Any other SELECT reads each path alone. It is often a wide staging view, of whose paths a query uses only a few.
import { groupBy } from "../../model/group-by.ts";
import { type Call, walk } from "../parse/syntax.ts";

/** A query over a view may use one of the aggregates alone, and then pays for the others' paths. */
const MOST_READ_TOGETHER = 4;
/** DuckDB shares no work between the arms of these. */
const CONDITIONAL = new Set(["CASE", "CASE OF", "if", "AND", "OR"]);

function readOf({ name, args: [document, path] }: Call) {
  const isPlain = name === "json_extract_scalar" && document?.kind === "name" && path?.kind === "literal";
  return isPlain ? { column: JSON.stringify(document.parts), path: path.text } : undefined;
}

/** Gives, for a call among the items, the paths to read with its own. Its own is one of them. */
export function jsonReads(items: unknown): (call: Call) => readonly string[] | undefined {
  const reads = new Map<string, { column: string; path: string }>();
  walk(items, (node) => {
    const read = node.kind === "call" ? readOf(node) : undefined;
    if (read) reads.set(read.column + read.path, read);
    return node.kind === "call" ? !CONDITIONAL.has(node.name) : node.kind !== "query" && node.kind !== "lambda";
  });
  const batches = new Map<string, readonly string[]>();
  for (const [column, ofColumn] of groupBy([...reads.values()], (read) => read.column)) {
    for (let start = 0; start < ofColumn.length; start += MOST_READ_TOGETHER) {
      const batch = ofColumn.slice(start, start + MOST_READ_TOGETHER).map((read) => read.path);
      for (const path of batch) batches.set(column + path, batch);
    }
  }
  return (call) => {
    const read = readOf(call);
    return read && batches.get(read.column + read.path);
  };
}
