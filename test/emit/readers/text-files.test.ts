// What the number, size and state of a table's files mean for reading them.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { sparkFormatOf } from "../../../src/discover/sources/glue/serdes/spark.ts";
import { tableQuery } from "../../../src/emit/views/table-query.ts";
import { crawl } from "../../discover/sources/crawl/lake.ts";
import { eachEngine } from "../../scenarios/each-engine.ts";
import { discoverLake } from "../../scenarios/lake.ts";
import { plainRows, sorted } from "../../scenarios/values.ts";
import { quote, scratch } from "../../support/duckdb.ts";
import { ENGINES, engine } from "../../support/engines.ts";
import { asStreamed, CASES, expectedRows, lakeOf } from "./cases.ts";

const onEach = eachEngine();
const PAIR = { a: "string", b: "string" };
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

async function tableOf(example) {
  const [table] = (await discoverLake(lakeOf({ name: "t", columns: PAIR, ...example }), scratch())).tables;
  return { table, pathOf: (name) => table.partitions[0].prefix + name };
}

test("a small table's file that is gone is an error", async () => {
  const { table, pathOf } = await tableOf({ kind: "csv", files: { kept: "1,x\n", gone: "2,y\n" } });
  rmSync(pathOf("gone"));
  await onEach((db, version) =>
    expect(db.rows(`SELECT count(*) FROM (${tableQuery(table)})`), version).rejects.toThrow(
      /No file was found at .*gone/,
    ),
  );
});

test.each([
  ["gzip", gzipSync("1,x\n")],
  ["UTF-16", Buffer.from("\ufeff1,x\n", "utf16le")],
])("%s in a small table's plain file is an error", async (_, data) => {
  const query = tableQuery((await tableOf({ kind: "csv", data })).table);
  await onEach((db, version) => expect(db.rows(query), version).rejects.toThrow(/data is not UTF-8 text/));
});

test("DuckDB 1.4 and 1.5 run each text reader as 2.0 parses and stores it", async () => {
  const titles = ["csv: untidy quotes and escapes", "csv: bytes that are not UTF-8", "openx: syntax that JSON lacks"];
  titles.push("openx: numbers in nested JSON text", "regex: several look-aheads at the start");
  const examples = titles.map((wanted) => CASES.find(({ title }) => title === wanted));
  const path = join(scratch(), "stored.duckdb");
  const writer = await engine("2.0");
  await writer.run(`ATTACH ${quote(path)} AS stored (STORAGE_VERSION 'v1.4.0')`);
  const tables = [];
  for (const example of examples) {
    const { table } = await tableOf(example);
    await writer.run(`CREATE MACRO stored.${example.name}(unused) AS TABLE ${tableQuery(table)}`);
    tables.push(table);
  }
  await writer.close();
  for (const version of ["1.4", "1.5"]) {
    const db = await engine(version, { path, readOnly: true });
    for (const [index, example] of examples.entries()) {
      const rows = plainRows(await db.rows(`FROM ${example.name}(1)`), tables[index].definition);
      expect(sorted(rows), `${example.title} on ${version}`).toEqual(sorted(expectedRows(example)));
    }
  }
});

test("a byte that is not UTF-8 spares queries on the other fields of streamed delimited text", async () => {
  const { table } = await tableOf({ kind: "delimited", data: Buffer.from("1\x01caf\xe9\n2\x01x\n", "latin1") });
  const query = `SELECT a FROM (${tableQuery(asStreamed(table))})`;
  await onEach(async (db, version) => expect(await db.rows(query), version).toEqual([{ a: "1" }, { a: "2" }]));
});

test("a gzip file that is cut off is an error in DuckDB 2.0", async () => {
  const whole = gzipSync(times(20_000, (row) => `${row},${row * 7919}\n`).join(""));
  const { table } = await tableOf({ kind: "csv", files: { "a.gz": whole.subarray(0, whole.length / 2) } });
  await expect((await engine("2.0")).rows(tableQuery(table))).rejects.toThrow(/end of GZIP.*a\.gz/);
});

test.each(ENGINES)("32 threads read small gzipped files in little memory on DuckDB %s", async (version) => {
  const db = await engine(version);
  await db.run("SET threads = 32");
  const lines = { openx: '{"a":"x"}\n', csv: '"x","y"\n', cloudtrail: '{"Records":[{"a":"x"}]}' };
  for (const [kind, line] of Object.entries(lines)) {
    // DuckDB 2.0's own JSON reader, which CloudTrail needs, takes 32 MiB for each open file, however small.
    await db.run(`SET memory_limit = '${kind === "cloudtrail" && version === "2.0" ? 1536 : 384}MiB'`);
    const files = Object.fromEntries(times(200, (file) => [`${file}.gz`, gzipSync(line)]));
    const { table } = await tableOf({ kind, files });
    expect(await db.rows(`SELECT count(a)::INTEGER AS found FROM (${tableQuery(table)})`), kind).toEqual([
      { found: 200 },
    ]);
  }
});

test("a table of 3,000 columns", async () => {
  const types = ["int", "string", "string"];
  const columns = Object.fromEntries(times(3000, (index) => [`c${index}`, types[index % 3]]));
  const { table } = await tableOf({ kind: "delimited", columns, data: times(3000, String).join("\x01") });
  const expected = times(3000, (index) => (index % 3 === 0 ? index : String(index)));
  await onEach(async (db, version) =>
    expect((await db.rows(tableQuery(asStreamed(table)))).map(Object.values), version).toEqual([expected]),
  );
}, 120_000);

test("a crawled table of 300 columns", async () => {
  const row = times(300, (index) => (index % 2 ? ` x${index}` : `${index}`));
  const lake = await crawl({ "t/a.csv": `${times(300, (index) => `c${index}`)}\n${row}\n` });
  expect((await lake.rows("t"))[0].map(String)).toEqual(row.map((cell) => cell.trim()));
});

// With one thread, DuckDB misses a quote that is left open in a scan of three files.
const OPEN_QUOTES = ['2,"open\n3,z\n', '"2,open\n3,z\n'];

test.each(ENGINES)(
  "Spark's multiLine CSV keeps line breaks, and fails on an open quote, on DuckDB %s",
  async (version) => {
    const start = '1,"x\n""y"""\n,\n';
    const files = Object.fromEntries(times(5, (file) => [`part-${file}`, start]));
    const { table, pathOf } = await tableOf({ kind: "csv", files });
    const format = sparkFormatOf("csv", { multiLine: "true", escape: '"', nullValue: "-" });
    const query = tableQuery({ ...table, definition: { ...table.definition, format } });
    const db = await engine(version);
    await db.run("SET threads = 1");
    expect((await db.rows(query)).map(Object.values)).toEqual(
      times(5, () => [
        ["1", 'x\n"y"'],
        ["", ""],
      ]).flat(),
    );
    for (const rest of OPEN_QUOTES) {
      writeFileSync(pathOf("part-2"), start + rest);
      await expect(db.rows(query), rest).rejects.toThrow(/unterminated quote.*part-2/s);
    }
  },
);

test.each(ENGINES)(
  "crawled fields that span lines are kept, and an open quote fails, on DuckDB %s",
  async (version) => {
    const starts = { even: 'n,s\n1,"x\r\n""y"""\n', mixed: '\ufeffTitle\r\nn,s\r\n \n1,"x\r\n""y"""\r' };
    const files = Object.entries(starts).flatMap(([name, start]) =>
      times(5, (file) => [`${name}/part-${file}.csv`, start]),
    );
    const lake = await crawl(Object.fromEntries(files), {}, await engine(version));
    await lake.db.run("SET threads = 1");
    for (const name of Object.keys(starts)) {
      expect(await lake.db.rows(`SELECT s FROM lake.${name}`), name).toEqual(times(5, () => ({ s: 'x\r\n"y"' })));
      const path = join(lake.root, name, "part-2.csv");
      for (const rest of OPEN_QUOTES) {
        writeFileSync(path, starts[name] + rest);
        await expect(lake.db.rows(`SELECT count(*) FROM lake.${name}`), name).rejects.toThrow(
          /quote.*part-2|part-2.*quote/s,
        );
      }
    }
  },
);
