import { openSession, type Session, type SessionOptions } from "../discover/session.ts";
import type { RunSql } from "../duckdb/run-sql.ts";
import { firstGlueTable } from "../duckdb/tokens.ts";
import type { EmitOptions } from "../emit/options.ts";
import { checkProxy } from "../emit/options.ts";
import { PATH } from "../emit/views/view-columns.ts";
import { UsageError } from "../model/errors.ts";
import { nameKey } from "../model/names.ts";
import type { TableSnapshot } from "../model/snapshot.ts";
import type { Dialect } from "../model/views.ts";
import { findReferences } from "./parse/references.ts";
import { parseQuery } from "./parse/syntax.ts";
import { type Evaluator, openEvaluator, type SelectorOptions } from "./prune/selector.ts";
import { valueReader } from "./read-value.ts";
import { type Rewritten, rewrite } from "./rewrite.ts";
import { type Lifetimes, type Metadata, Tables } from "./tables.ts";

export interface DialectOptions {
  /** With `athena` a query has Athena's names, views and meaning. The default is `duckdb`. */
  readonly dialect?: Dialect;
  /** In Athena's dialect, where bare names are looked for. */
  readonly database?: string;
}

export interface RewriterOptions extends SessionOptions, EmitOptions, SelectorOptions, DialectOptions {}

/** A session, its tables in memory, and the DuckDB that reads queries and filters partitions. */
export interface Rewriter {
  readonly session: Session;
  readonly tables: Tables;
  readonly runSql: RunSql;
  rewrite(source: string, dialect?: DialectOptions): Promise<Rewritten>;
  /** The whole of each table that a query names, once. */
  tablesNamed(source: string): Promise<TableSnapshot[]>;
  close(): Promise<void>;
}

export async function openRewriter(options: RewriterOptions, lifetimes: Lifetimes): Promise<Rewriter> {
  checkProxy(options.proxy);
  const session = await openSession(options);
  const tables = new Tables(session, lifetimes);
  let opening: Promise<Evaluator> | undefined;
  const withFilesInspected = (table: TableSnapshot) => session.withFilesInspected(table);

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

  const runSql: RunSql = async (statement, parameter) => (await evaluator()).runSql(statement, parameter);

  /** The query in DuckDB's SQL, and what pruning needs to know of where it came from. */
  async function inDuckDB(source: string, { dialect = "duckdb", database }: DialectOptions) {
    if (dialect === "duckdb") return { source };
    if (dialect !== "athena") throw new UsageError(`The dialect is ${dialect}; give athena or duckdb.`);
    const { LiveTranslator } = await import("./athena/live.ts");
    const { outerConditions } = await import("./athena/outer-conditions.ts");
    const translated = await new LiveTranslator(tables, runSql).query(source, database);
    return { source: translated, outerConditions, withPath: translated.includes(PATH) };
  }

  return {
    session,
    tables,
    runSql,
    async rewrite(written, dialect = options) {
      const { source, ...origin } = await inDuckDB(written, dialect);
      const prefetched = await prefetchFirstTable(source);
      const open = async (database: string, table: string) =>
        tables.open(await (prefetched.get(nameKey(database, table)) ?? tables.metadata(database, table)));
      return rewrite(
        source,
        { ...(await evaluator()), ...origin, options, open, withFilesInspected },
        valueReader(session.aws, options),
      );
    },
    async tablesNamed(source) {
      const references = findReferences(await parseQuery((await evaluator()).runSql, source));
      const named = await Promise.all(references.map(({ database, table }) => tables.whole(database, table)));
      return Promise.all([...new Set(named)].map(withFilesInspected));
    },
    async close() {
      session.close();
      await (await opening?.catch(() => {}))?.close();
    },
  };
}
