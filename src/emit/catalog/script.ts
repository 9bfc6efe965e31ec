import { remark, type Sql, verbatim } from "../../duckdb/sql.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { EmitOptions } from "../options.ts";
import { storedSetup } from "./connection-setup.ts";
import { CATALOG_HEADING, LISTING_HEADING, statementGroups } from "./statements.ts";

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
  return verbatim(script.slice(Math.max(0, script.indexOf(headingLine(CATALOG_HEADING)))));
}

/** The part of an unedited script that makes `_catalog`. */
export function ownTablesOf(script: string): Sql {
  const opening = withoutSetup(script);
  // From the listing on, a catalog's text stands only in JSON, which has no line break.
  const rows = script.slice(script.lastIndexOf(headingLine(LISTING_HEADING)));
  return verbatim(opening.slice(0, opening.indexOf("\n\n")) + rows);
}

const headingLine = (heading: string) => `\n${remark(heading)}\n`;

function* section(heading: string, statements: Iterable<Sql>): Generator<string> {
  yield headingLine(heading);
  for (const statement of statements) yield `${statement};\n`;
}
