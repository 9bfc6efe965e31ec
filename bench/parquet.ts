// What checking Parquet files' types costs, against DuckDB's own reader on the same local files.
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { discover } from "../src/discover/discover.ts";
import { LARGE_FILE_BYTES } from "../src/discover/metadata/parquet/file-types.ts";
import { toSql, withoutSetup } from "../src/emit/catalog/script.ts";
import { openDuckDB, quote } from "../test/support/duckdb.ts";
import { tableRecord } from "../test/support/glue-records.ts";
import { count, ratio } from "./harness/measure.ts";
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

/** Writes the rows in order into so many files, and loads the view `bench.t` over them. */
async function prepare(db, folder, rows, files, written) {
  const location = join(folder, "t");
  mkdirSync(location);
  const paths = Array.from({ length: files }, (_, file) => join(location, `part-${file}`));
  const values = written.map(([name, , value]) => `${value} AS ${name}`);
  const each = Math.ceil(rows / files);
  for (const [file, path] of paths.entries()) {
    const range = `range(${file * each}, ${(file + 1) * each})`;
    await db.run(`COPY (SELECT ${values} FROM ${range} t(i)) TO ${quote(path)} (FORMAT parquet)`);
  }
  if (statSync(paths[0]).size >= LARGE_FILE_BYTES !== (files === 1)) throw new Error("The files have the wrong size.");
  const columns = Object.fromEntries(written.map(([name, type]) => [name, type]));
  const catalog = join(folder, "catalog.json");
  writeFileSync(catalog, JSON.stringify(tableRecord({ DatabaseName: "bench", name: "t", location, columns })));
  await db.run("SET TimeZone = 'UTC'");
  await db.run(withoutSetup(toSql(await discover({ glueJson: [catalog], cache: false }), {})));
  return `read_parquet([${paths.map(quote)}])`;
}

/** The median CPU time of a query over the view, over that of the same query over the plain reader. */
async function compare(db, name, query, plainReader) {
  const runs = { view: [], plain: [] };
  for (let run = 0; run < RUNS; run++) {
    for (const [side, from] of Object.entries({ view: "bench.t", plain: plainReader })) {
      const start = process.cpuUsage();
      const result = (await db.rows(query(from))).map(Object.values);
      const { user, system } = process.cpuUsage(start);
      runs[side].push({ ms: (user + system) / 1000, result });
    }
  }
  const [view, plain] = [runs.view, runs.plain].map((all) => all.sort((a, b) => a.ms - b.ms)[RUNS >> 1]);
  if (!isDeepStrictEqual(view.result, plain.result)) throw new Error(`${name}: the view gives other values.`);
  return { name: `${name}: CPU of the view over DuckDB's reader`, atMost: 1.3, ...ratio({ view, plain }) };
}

const suite: Suite = (bench) => {
  const rows = bench.scaled(10_000_000, FEWEST_ROWS);
  const over =
    (files, measure, columns = COLUMNS) =>
    async () => {
      const db = await openDuckDB();
      try {
        const plainReader = await prepare(db, bench.folder(), rows, files, columns);
        return await measure((name, query) => compare(db, `${name}, ${count(rows)} rows`, query, plainReader));
      } finally {
        db.close();
      }
    };
  const lookup = (filter) => (from) => `SELECT id, quantity, price, customer, seen FROM ${from} WHERE ${filter}`;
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
      run: over(1, async (measure) => [
        await measure("a scan of a large file", SCAN),
        await measure("one id in a large sorted file", lookup("id = 1000000")),
        await measure("one UTC time in a large sorted file", lookup("sent = '2026-01-12 13:46:40'")),
      ]),
    },
  ];
};

export default suite;
