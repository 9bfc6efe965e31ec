// A full scan of each format through our view, beside DuckDB's own reader with the same columns typed in.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { discover } from "../src/discover/discover.ts";
import { toSql, withoutSetup } from "../src/emit/catalog/script.ts";
import { openDuckDB, quote } from "../test/support/duckdb.ts";
import { tableRecord } from "../test/support/glue-records.ts";
import { count, mediansInTurn, ratio } from "./harness/measure.ts";
import type { Suite } from "./suite.ts";

const FILES = 8;
const RUNS = 5;

/** Each column's name in the files, its type, and its value in row `i`. */
const COLUMNS = [
  ["orderId", "bigint", "i"],
  ["quantity", "int", "i * 7919 % 100000"],
  ["price", "double", "round(i * 0.37 % 1000, 2)"],
  ["userName", "string", "'user-' || i % 5000"],
  ["path", "string", "'/shop/items/' || md5(i::VARCHAR)[:12]"],
  ["paid", "boolean", "i % 3 = 0"],
  ["day", "date", "DATE '2026-01-01' + (i % 365)::INTEGER"],
  ["seenAt", "timestamp", "TIMESTAMP '2026-01-01' + to_seconds(i)"],
];
const TYPED = `columns = {${COLUMNS.map(([name, type]) => `${name}: '${type}'`)}}`;
const NAMES = COLUMNS.map(([name]) => `'${name}'`);
const PATTERN = COLUMNS.map(() => "([^,]*)").join(",");

const CSV = { copy: "FORMAT csv, HEADER false", plain: (files) => `read_csv(${files}, ${TYPED}, auto_detect = false)` };
const JSON_LINES = { copy: "FORMAT json", plain: (files) => `read_json(${files}, ${TYPED})`, atMost: 2.5 };
const serde = (name) => ({ SerdeInfo: { SerializationLibrary: name } });

const FORMATS = {
  parquet: { copy: "FORMAT parquet", plain: (files) => `read_parquet(${files})`, table: {}, atMost: 1.3 },
  delimited: { ...CSV, table: { format: "text", serdeParameters: { "field.delim": "," } }, atMost: 1.5 },
  opencsv: { ...CSV, copy: `${CSV.copy}, FORCE_QUOTE *`, table: { format: "csv" }, atMost: 1.5 },
  openx: { ...JSON_LINES, table: { format: "json" } },
  "hive-json": { ...JSON_LINES, table: { format: "json", storage: serde("org.apache.hive.hcatalog.data.JsonSerDe") } },
  cloudtrail: {
    ...JSON_LINES,
    wrap: (rows) => `SELECT list(r) AS Records FROM (${rows}) r GROUP BY orderId // ${FILES * 500}`,
    // `read_json` is over ten times slower at nested dates and timestamps than this, which would flatter the view.
    plain: (files) => {
      const shape = JSON.stringify({ Records: [Object.fromEntries(COLUMNS)] });
      return `(SELECT unnest(json_transform(json, '${shape}').Records, recursive := true) FROM read_json_objects(${files}))`;
    },
    table: { format: "json", storage: serde("com.amazon.emr.hive.serde.CloudTrailSerde") },
  },
  regex: {
    ...CSV,
    plain: (files) =>
      `(SELECT ${COLUMNS.map(([name, type]) => `part.${name}::${type} AS ${name}`)} FROM (
        SELECT regexp_extract(line, '^${PATTERN}$', [${NAMES}]) AS part
        FROM read_csv(${files}, columns = {line: 'VARCHAR'}, delim = '|', auto_detect = false)))`,
    table: { format: "regex", serdeParameters: { "input.regex": PATTERN } },
  },
};

async function load(db, source) {
  await db.run(withoutSetup(toSql(await discover({ ...source, cache: false }), {})));
}

/** Makes the view `bench.t` of a table. */
async function loadView(db, folder, table) {
  const catalog = join(folder, "catalog.json");
  writeFileSync(catalog, JSON.stringify(tableRecord({ DatabaseName: "bench", name: "t", ...table })));
  await load(db, { glueJson: [catalog] });
}

/** Writes the files, and loads the view `bench.t` over them. */
async function prepare(db, folder, rows, { copy, wrap = (query) => query, table }) {
  const location = join(folder, "t");
  mkdirSync(location);
  const files = Array.from({ length: FILES }, (_, file) => quote(join(location, `part-${file}`)));
  const values = COLUMNS.map(([name, type, value]) => `(${value})::${type} AS ${name}`);
  for (const [index, file] of files.entries()) {
    await db.run(
      `COPY (${wrap(`SELECT ${values} FROM range(${index}, ${rows}, ${FILES}) t(i)`)}) TO ${file} (${copy})`,
    );
  }
  const columns = Object.fromEntries(COLUMNS.map(([name, type]) => [name.toLowerCase(), type]));
  await loadView(db, folder, { location, columns, ...table });
  return `[${files}]`;
}

/** CPU time of all threads, which other work on the machine disturbs less than it does the clock. */
async function scan(db, from) {
  const start = process.cpuUsage();
  const [sums] = await db.rows(`SELECT bit_xor(hash(COLUMNS(*))) FROM ${from}`);
  const { user, system } = process.cpuUsage(start);
  return { ms: (user + system) / 1000, result: Object.values(sums) };
}

/** Each makes the view `bench.t` of one row with these columns. */
const WIDE_TABLES = {
  delimited(db, folder, names) {
    writeFileSync(join(folder, "bench/t/part"), names.map(() => 1).join("\x01"));
    const columns = Object.fromEntries(names.map((name) => [name, "int"]));
    return loadView(db, folder, { location: join(folder, "bench/t"), columns, format: "text" });
  },
  "crawled CSV"(db, folder, names) {
    writeFileSync(join(folder, "bench/t/part.csv"), `${names}\n${names.map(() => 1)}\n`);
    return load(db, { crawl: [join(folder, "bench")] });
  },
};

/** A query that is nearly all planning. */
async function wideScan(folder, width, makeView) {
  mkdirSync(join(folder, "bench/t"), { recursive: true });
  const db = await openDuckDB();
  try {
    const names = Array.from({ length: width }, (_, index) => `c${index}`);
    await makeView(db, folder, names);
    return await scan(db, "bench.t");
  } finally {
    db.close();
  }
}

const wideCases = (bench) =>
  Object.entries(WIDE_TABLES).map(([kind, makeView]) => ({
    name: `wide ${kind}`,
    async run() {
      const width = bench.scaled(1000, 250);
      const wide = await wideScan(bench.folder(), 3 * width, makeView);
      const narrow = await wideScan(bench.folder(), width, makeView);
      const name = `${kind}, one row: CPU of ${count(3 * width)} columns over ${count(width)}`;
      return { name, atMost: 4, ...ratio({ wide, narrow }) };
    },
  }));

const formatCases = (bench) =>
  Object.entries(FORMATS).map(([name, format]) => ({
    name,
    async run() {
      const rows = bench.scaled(1_000_000, 1000);
      const db = await openDuckDB();
      try {
        const files = await prepare(db, bench.folder(), rows, format);
        const scans = { view: () => scan(db, "bench.t"), plain: () => scan(db, format.plain(files)) };
        const { view, plain } = await mediansInTurn(scans, RUNS);
        if (!isDeepStrictEqual(view.result, plain.result)) throw new Error(`${name}: the view gives other values.`);
        const title = `${name}, ${count(rows)} rows: CPU of the view over DuckDB's reader`;
        return { name: title, atMost: format.atMost, ...ratio({ view, plain }) };
      } finally {
        db.close();
      }
    },
  }));

const suite: Suite = (bench) => [...formatCases(bench), ...wideCases(bench)];

export default suite;
