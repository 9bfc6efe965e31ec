import { join } from "node:path";
import { buildCatalog } from "../build/build-catalog.ts";
import type { BuildReport } from "../build/report.ts";
import { withEngine } from "../duckdb/engine.ts";
import { name, sql, text } from "../duckdb/sql.ts";
import { ATHENA_VIEW, claimDemoFolder, writeDemoLake } from "./lake.ts";

const QUERY = sql`SELECT host, count(*) AS requests, count(*) FILTER (code >= 500) AS errors
FROM web.accesslog
WHERE year = 2025 AND month = 1 AND day = 2 AND hour = 9
GROUP BY host ORDER BY host`;

export interface Demo {
  readonly records: string;
  readonly report: BuildReport;
  readonly query: string;
  readonly heading: readonly string[];
  readonly rows: readonly (readonly string[])[];
  /** From DuckDB's own profile of the query. */
  readonly filesRead: number;
  /** One of Athena's views, with its text there and its rows here. */
  readonly view: {
    readonly name: string;
    readonly sql: string;
    readonly heading: readonly string[];
    readonly rows: readonly (readonly string[])[];
  };
  /** A second catalog, built with a mirror of the queried table. */
  readonly mirrored: BuildReport;
}

/** Makes a lake in the folder, builds its catalog, runs a query that prunes, and builds a mirror. */
export async function runDemo(folder: string, signal: AbortSignal): Promise<Demo> {
  await claimDemoFolder(folder);
  const records = await writeDemoLake(folder);
  const out = join(folder, "catalog.duckdb");
  const options = { glueJson: [records], cache: false, settle: 0, signal };
  const report = await buildCatalog({ ...options, out });
  const mirrored = await buildCatalog({ ...options, out: join(folder, "mirrored.duckdb"), mirror: ["^web$"] });
  return withEngine(async (connection) => {
    await connection.run(sql`ATTACH ${text(out)} AS glue (READ_ONLY); USE glue`);
    const result = await connection.runAndReadAll(QUERY);
    const profile = (await connection.runAndReadAll(sql`EXPLAIN (ANALYZE, FORMAT json) ${QUERY}`)).getRows().join();
    const counts = [...profile.matchAll(/"Total Files Read": "(\d+)"/g)].map(([, count]) => Number(count));
    const viewed = await connection.runAndReadAll(sql`FROM ${name("web", ATHENA_VIEW.name)} ORDER BY ALL`);
    return {
      view: {
        name: `web.${ATHENA_VIEW.name}`,
        sql: ATHENA_VIEW.sql,
        heading: viewed.columnNames(),
        rows: viewed.getRows().map((row) => row.map(String)),
      },
      records,
      report,
      mirrored,
      query: QUERY,
      heading: result.columnNames(),
      rows: result.getRows().map((row) => row.map(String)),
      filesRead: counts.reduce((sum, count) => sum + count, 0),
    };
  });
}
