import { remark, type Sql, verbatim } from "../../duckdb/sql.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { EmitOptions } from "../options.ts";
import { storedSetup } from "./connection-setup.ts";
import { CATALOG_HEADING, statementGroups } from "./statements.ts";

const HEADER = "-- Written by glue-duckdb. Load it with: duckdb -init FILE\n";

/** `init.sql` in pieces, so that a large one need never be one string. */
export function* scriptChunks(snapshot: Snapshot, options: EmitOptions = {}): Generator<string> {
  yield HEADER;
  yield* section("The connection's set-up", storedSetup(snapshot.tables, options));
  for (const [heading, statements] of statementGroups(snapshot, options)) yield* section(heading, statements);
}

/**
 * The catalog as a script for `duckdb -init`. The same snapshot gives the same bytes.
 *
 * @example await writeFile("init.sql", toSql(await discover({ include: ["^sales$"] })));
 */
export function toSql(snapshot: Snapshot, options: EmitOptions = {}): string {
  return [...scriptChunks(snapshot, options)].join("");
}

export function isOurScript(script: string): boolean {
  return script.startsWith(HEADER);
}

/** One of our scripts less its set-up, so that it loads with no extension. */
export function withoutSetup(script: string): Sql {
  return verbatim(script.slice(Math.max(0, script.indexOf(`\n${remark(CATALOG_HEADING)}\n`))));
}

function* section(heading: string, statements: Iterable<Sql>): Generator<string> {
  yield `\n${remark(heading)}\n`;
  for (const statement of statements) yield `${statement};\n`;
}
