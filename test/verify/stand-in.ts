// A local lake, and a loopback Athena whose engine is a DuckDB that knows just enough of Trino's functions for integers,
// text, dates and doubles. So a test says in SQL which rows "Athena" has. test/interop/verify.test.ts uses the real engine.
import { verifyCatalog } from "../../src/verify/verify-catalog.ts";
import { duckdb } from "../support/duckdb.ts";
import { serveAthena } from "../support/fake-athena.ts";
import { fakeAws } from "../support/fake-aws.ts";
import { localLake } from "./local-lake.ts";

const TRINO_FUNCTIONS = `
  CREATE MACRO to_utf8(x) AS x; CREATE MACRO from_utf8(x) AS x; CREATE MACRO to_hex(x) AS x;
  CREATE MACRO from_base(x, base) AS ('0x' || x)::BIGINT; CREATE MACRO array_join(x, s) AS list_reduce(x, lambda a, b: a || s || b);
  CREATE MACRO replace(x, y) AS system.main.replace(x, y, ''), (x, y, z) AS system.main.replace(x, y, z);
  CREATE MACRO is_nan(x) AS isnan(x); CREATE MACRO bitwise_and(x, y) AS x & y;
  CREATE MACRO to_ieee754_64(x) AS x::BIT; CREATE MACRO from_big_endian_64(x) AS x::BIGINT;
  ATTACH ':memory:' AS awsdatacatalog; CREATE SCHEMA awsdatacatalog.db`;

export async function standIn() {
  const lake = localLake();
  const [aws, db] = [await fakeAws(), await duckdb()];
  await db.run(TRINO_FUNCTIONS);
  const athena = serveAthena(aws, async (sql) => {
    const result = await db.connection.runAndReadAll(sql);
    return { names: result.columnNames(), rows: result.getRows(), bytes: 0 };
  });
  const { endpoint: endpointUrl, region, credentials } = aws.clientConfig;
  return {
    ...lake,
    aws,
    athena,
    parquet: (file, query) => db.writeParquet(lake.pathOf(file), query),
    athenaHas: (name, query) => db.run(`CREATE OR REPLACE VIEW awsdatacatalog.db."${name}" AS ${query}`),
    verify: (options) => verifyCatalog({ catalog: lake.catalog, endpointUrl, region, credentials, ...options }),
  };
}
