// `SELECT max(key)` needs only the files with the highest keys, up to the first that has a row. The listing alone
// cannot tell which that is: a file may hold no row, or none that meets the WHERE clause.
import { name, sql } from "../../duckdb/sql.ts";
import type { EmitOptions } from "../../emit/options.ts";
import { withFiles } from "../../emit/views/bounded-columns.ts";
import { tableQuery } from "../../emit/views/table-query.ts";
import { isInteger, isText } from "../../model/columns.ts";
import { groupBy } from "../../model/group-by.ts";
import { foldName } from "../../model/names.ts";
import type { KeyValue, Partition, TableSnapshot } from "../../model/snapshot.ts";
import { compareKeyValues } from "../../projection/key-value.ts";
import type { Reference } from "../parse/references.ts";
import { selfContained } from "../parse/self-contained.ts";
import { isStable } from "../parse/stable-expressions.ts";
import { type Node, nodesIn, type Query, replaceNodes } from "../parse/syntax.ts";
import { slotFinder } from "./key-filter.ts";
import type { Premise, ReadAhead } from "./read-ahead.ts";

/** How many files are searched for a row in each round, before we give up and keep them all. */
const ROUNDS = [1, 16, 256];

interface Context {
  readonly query: Query;
  readonly options: EmitOptions;
  readonly readAhead: ReadAhead;
}

/** The few files that decide a SELECT of just the highest or lowest value of a key. Nothing for any other reference. */
export async function filesForExtreme(
  reference: Reference,
  table: TableSnapshot,
  { query, options, readAhead }: Context,
): Promise<{ partitions: Partition[]; premises: Premise[] } | undefined> {
  const { node, parent } = reference.site;
  if (parent?.node.from_table !== node || node.sample || node.column_name_alias?.length || table.fresh)
    return undefined;
  const extreme = extremeOf(query, parent.node);
  const slot = extreme && slotFinder(reference, table.definition, options, () => false)(extreme.column);
  const inOrder = extreme && slot !== undefined && sortedBy(table, slot, extreme.highest);
  if (!inOrder) return undefined;
  const files = inOrder.flatMap((partition) => partition.files.map((file) => ({ partition, file })));
  if (files.length <= 1) return undefined;

  const { where_clause: written } = parent.node;
  const where = written && selfContained(query, written);
  const rows = sql`SELECT 1 FROM glue_duckdb_first AS ${name(node.alias || reference.table)}`;
  const search = written
    ? where && (await readAhead.plan(where, (printed) => sql`${rows} WHERE ${printed}`))
    : { sql: rows, tables: [], premises: [] };
  if (!search) return undefined;

  for (const count of ROUNDS.filter((round) => round < files.length)) {
    const partitions = [...groupBy(files.slice(0, count), ({ partition }) => partition)].map(([partition, taken]) =>
      withFiles(
        partition,
        taken.map(({ file }) => file),
      ),
    );
    const first = tableQuery({ ...table, partitions }, options);
    const hasRow = sql`EXISTS (WITH glue_duckdb_first AS (\n${first}\n) ${search.sql} LIMIT 1)`;
    const answer = await readAhead.value(sql`SELECT ${hasRow}`, [table, ...search.tables]);
    if (answer === "true") return { partitions, premises: [...search.premises, hasRow] };
    if (answer === undefined) break;
  }
  return undefined;
}

/** The column of a SELECT whose one row follows from one `max(column)` or `min(column)`. */
function extremeOf(query: Query, select: Node) {
  const groups = select.group_sets?.length || select.aggregate_handling !== "STANDARD_HANDLING";
  if (groups || select.having || select.qualify || select.sample || select.modifiers?.length) return undefined;
  const expressionsIn = (root: object) => nodesIn(root).filter((node) => node.class);
  const items = { children: select.select_list };
  const [call, ...others] = expressionsIn(items).filter(
    (node) => node.class === "FUNCTION" && !node.schema && /^(min|max)$/i.test(node.function_name ?? ""),
  );
  const [, argument, ...more] = expressionsIn(call ?? {});
  if (!call || !argument?.column_names || others.length + more.length > 0) return undefined;
  const rest = replaceNodes(items, (node) => (node === call ? {} : undefined));
  if (!isStable(query, rest) || nodesIn(rest).some((node) => node.column_names)) return undefined;
  return { column: argument.column_names, highest: foldName(call.function_name ?? "") === "max" };
}

/** The partitions that have a value in this slot, the wanted end first. Nothing where we cannot order them as DuckDB does. */
function sortedBy({ definition, partitions, timed }: TableSnapshot, slot: number, highest: boolean) {
  const type = definition.keys[slot]?.type;
  const keyOf = ({ values, time }: Partition): KeyValue => (type ? values[slot] : time?.toString()) ?? null;
  const valued = partitions.filter((partition) => keyOf(partition) !== null);
  // Only four-digit years sort as their text does.
  const sortsAsText = () =>
    /^(date|timestamp)$/.test(type?.kind ?? "") && valued.every((each) => /^\d{4}-/.test(keyOf(each) ?? ""));
  if (!(type ? isInteger(type) || isText(type) || sortsAsText() : timed)) return undefined;
  const compare = compareKeyValues(type ?? { kind: "bigint" });
  return valued.sort((a, b) => (highest ? -1 : 1) * compare(keyOf(a), keyOf(b)));
}
