// What checking Parquet files' types costs, against DuckDB's own reader on the same files.
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { discover } from "../src/discover/discover.ts";
import { LARGE_FILE_BYTES } from "../src/discover/metadata/parquet/file-types.ts";
import { toSql, withoutSetup } from "../src/emit/catalog/script.ts";
import { duckdbCli } from "../test/interop/support/duckdb-cli.ts";
import { openDuckDB, quote } from "../test/support/duckdb.ts";
import { tableRecord } from "../test/support/glue-records.ts";
import { startAwsProcess } from "./harness/aws-process.ts";
import { withBuild } from "./harness/lake.ts";
import { count, mediansInTurn, ratio, timed } from "./harness/measure.ts";
import type { Suite } from "./suite.ts";

const RUNS = 9;
/** So many rows make a file that counts as large, whatever the scale. */
const FEWEST_ROWS = 1_500_000;

/** Each column's name, its type in Glue, and its value in row `i`. */
const COLUMNS = [
  ["id", "bigint", "i"],
  ["quantity", "int", "(hash(i) % 100000)::INTEGER"],
  ["price", "double", "(hash(i, 1) % 1000000) / 100"],
  ["customer", "string", "'user-' || hash(i, 2) % 5000"],
  ["seen", "timestamp", "TIMESTAMP '2026-01-01' + to_seconds(i)"],
  ["sent", "timestamp", "make_timestamptz(1767225600000000 + i * 1000000)"],
];
const NESTED_COLUMNS = [
  ["sizes", "array<bigint>", "[i, i % 7, i % 100]"],
  ["labels", "array<string>", "['user-' || i % 5000, 'new']"],
  ["tags", "map<string,string>", "MAP {'team': 'team-' || i % 50, 'stage': 'live'}"],
];
const SCAN = (from) => `SELECT bit_xor(hash(COLUMNS(*))) FROM ${from}`;

const lookup = (filter) => (from) => `SELECT id, quantity, price, customer, seen FROM ${from} WHERE ${filter}`;
const LOOKUPS = {
  "one id in a large sorted file": lookup("id = 1000000"),
  "one UTC time in a large sorted file": lookup("sent = '2026-01-12 13:46:40'"),
};
const IN_S3 = "s3://lake/t/part-0";

const recordOf = (location, written) => {
  const columns = Object.fromEntries(written.map(([name, type]) => [name, type]));
  return tableRecord({ DatabaseName: "bench", name: "t", location, columns });
};

/** Writes the rows in order into so many files, and gives their paths. */
async function writeFiles(db, location, rows, files, written) {
  const paths = Array.from({ length: files }, (_, file) => join(location, `part-${file}`));
  const values = written.map(([name, , value]) => `${value} AS ${name}`);
  const each = Math.ceil(rows / files);
  for (const [file, path] of paths.entries()) {
    const range = `range(${file * each}, ${(file + 1) * each})`;
    await db.run(`COPY (SELECT ${values} FROM ${range} t(i)) TO ${quote(path)} (FORMAT parquet)`);
  }
  if (statSync(paths[0]).size >= LARGE_FILE_BYTES !== (files === 1)) throw new Error("The files have the wrong size.");
  return paths;
}

/** Loads the view `bench.t` over new local files, and gives DuckDB's own reader of them. */
async function prepare(db, folder, rows, files, written) {
  const location = join(folder, "t");
  mkdirSync(location);
  const paths = await writeFiles(db, location, rows, files, written);
  const catalog = join(folder, "catalog.json");
  writeFileSync(catalog, JSON.stringify(recordOf(location, written)));
  await db.run("SET TimeZone = 'UTC'");
  await db.run(withoutSetup(toSql(await discover({ glueJson: [catalog], cache: false }), {})));
  return `read_parquet([${paths.map(quote)}])`;
}

/** The median cost of a query over the view, over that of the same query over the plain reader. */
async function compare(name, measure, plainReader) {
  const { view, plain } = await mediansInTurn(
    { view: () => measure("bench.t"), plain: () => measure(plainReader) },
    RUNS,
  );
  if (!isDeepStrictEqual(view.result, plain.result)) throw new Error(`${name}: the view gives other values.`);
  return { name: `${name} of the view over DuckDB's reader`, atMost: 1.3, ...ratio({ view, plain }) };
}

async function cpuOf(db, query) {
  const start = process.cpuUsage();
  const result = (await db.rows(query)).map(Object.values);
  const { user, system } = process.cpuUsage(start);
  return { ms: (user + system) / 1000, result };
}

export function populate(aws, { path }) {
  aws.addTable("bench", recordOf("s3://lake/t/", COLUMNS));
  aws.put(IN_S3, readFileSync(path));
}

/** The look-ups as an analyst makes them: from a catalog's file, in a new `duckdb` process, under the latency model. */
async function lookupsInS3(bench, rows) {
  const db = await openDuckDB();
  const [path] = await writeFiles(db, bench.folder(), rows, 1, COLUMNS).finally(db.close);
  const aws = withBuild(bench, await startAwsProcess(bench, import.meta.url, { path }));
  const options = { database: (await aws.build()).file, secret: aws.secretSql };
  const results = [];
  for (const [name, query] of Object.entries(LOOKUPS)) {
    const measure = (from) => timed(() => duckdbCli(`SET TimeZone = 'UTC'; SET threads = 64; ${query(from)}`, options));
    results.push(await compare(`${name} in S3, ${count(rows)} rows: time`, measure, `read_parquet(${quote(IN_S3)})`));
  }
  return results;
}

const suite: Suite = (bench) => {
  const rows = bench.scaled(10_000_000, FEWEST_ROWS);
  const over =
    (files, measure, columns = COLUMNS) =>
    async () => {
      const db = await openDuckDB();
      try {
        const plainReader = await prepare(db, bench.folder(), rows, files, columns);
        return await measure((name, query) =>
          compare(`${name}, ${count(rows)} rows: CPU`, (from) => cpuOf(db, query(from)), plainReader),
        );
      } finally {
        db.close();
      }
    };
  const smallFiles = Math.ceil(rows / 250_000);
  const scanOfItems = (from) => `SELECT bit_xor(hash(sizes[1], labels[1], tags['team'])) FROM ${from}`;
  return [
    { name: "small-files", run: over(smallFiles, (measure) => measure("a scan of small files", SCAN)) },
    {
      name: "nested",
      run: over(smallFiles, (measure) => measure("arrays and a map in small files", scanOfItems), NESTED_COLUMNS),
    },
    {
      name: "large-file",
      run: over(1, async (measure) => {
        const results = [await measure("a scan of a large file", SCAN)];
        for (const [name, query] of Object.entries(LOOKUPS)) results.push(await measure(name, query));
        return results;
      }),
    },
    { name: "large-file-in-s3", run: () => lookupsInS3(bench, rows) },
  ];
};

export default suite;
