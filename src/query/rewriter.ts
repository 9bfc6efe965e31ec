import { openSession, type Session, type SessionOptions } from "../discover/session.ts";
import type { EmitOptions } from "../emit/options.ts";
import { checkProxy } from "../emit/options.ts";
import { nameKey } from "../model/names.ts";
import type { TableSnapshot } from "../model/snapshot.ts";
import { findReferences } from "./parse/references.ts";
import { parseQuery } from "./parse/syntax.ts";
import { firstGlueTable } from "./parse/tokens.ts";
import { type Evaluator, openEvaluator, type SelectorOptions } from "./prune/selector.ts";
import { valueReader } from "./read-value.ts";
import { type Rewritten, rewrite } from "./rewrite.ts";
import { type Lifetimes, type Metadata, Tables } from "./tables.ts";

/** About a second's worth. A query that keeps more files checks their types as it reads them. */
const MOST_FOOTERS = 1000;

export interface RewriterOptions extends SessionOptions, EmitOptions, SelectorOptions {}

/** A session, its tables in memory, and the DuckDB that reads queries and filters partitions. */
export interface Rewriter {
  readonly session: Session;
  readonly tables: Tables;
  rewrite(source: string): Promise<Rewritten>;
  /** The whole of each table that a query names, once. */
  tablesNamed(source: string): Promise<TableSnapshot[]>;
  close(): Promise<void>;
}

export async function openRewriter(options: RewriterOptions, lifetimes: Lifetimes): Promise<Rewriter> {
  checkProxy(options.proxy);
  const session = await openSession(options);
  const tables = new Tables(session, lifetimes);
  let opening: Promise<Evaluator> | undefined;
  const withFileTypes = (table: TableSnapshot) => session.withFileTypes(table, { mostFiles: MOST_FOOTERS });

  function evaluator(): Promise<Evaluator> {
    session.aws.signal.throwIfAborted();
    opening ??= openEvaluator(options);
    return opening;
  }

  /** Loading DuckDB blocks this thread, so the first query's request to Glue goes out before it. */
  async function prefetchFirstTable(source: string): Promise<Map<string, Promise<Metadata>>> {
    const prefetched = new Map<string, Promise<Metadata>>();
    const guess = !opening && firstGlueTable(source);
    if (!guess) return prefetched;
    await new Promise((proceed: (_?: unknown) => void) => {
      const metadata = tables.metadata(...guess, proceed);
      prefetched.set(nameKey(...guess), metadata);
      metadata.then(proceed, proceed);
    });
    return prefetched;
  }

  return {
    session,
    tables,
    async rewrite(source) {
      const prefetched = await prefetchFirstTable(source);
      const open = async (database: string, table: string) =>
        tables.open(await (prefetched.get(nameKey(database, table)) ?? tables.metadata(database, table)));
      return rewrite(
        source,
        { ...(await evaluator()), options, open, withFileTypes },
        valueReader(session.aws, options),
      );
    },
    async tablesNamed(source) {
      const references = findReferences(await parseQuery((await evaluator()).runSql, source));
      const named = await Promise.all(references.map(({ database, table }) => tables.whole(database, table)));
      return Promise.all([...new Set(named)].map(withFileTypes));
    },
    async close() {
      session.close();
      await (await opening?.catch(() => {}))?.close();
    },
  };
}
