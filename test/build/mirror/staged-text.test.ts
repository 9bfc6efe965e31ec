// The mirror reads text that DuckDB cannot stream.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { prepareText } from "../../../src/build/mirror/staged-text.ts";
import { sql } from "../../../src/duckdb/sql.ts";
import { decodeMending } from "../../../src/emit/readers/utf8.ts";
import { duckdb, scratch } from "../../support/duckdb.ts";
import { ENGINES, engine } from "../../support/engines.ts";
import { localEvents } from "./lake.ts";

const DAYS = ["2026-03-13", "2026-03-14"];
const LOG = { format: "regex", serdeParameters: { "input.regex": '(\\d+) "(.*)"' } };
const latin1 = (text) => Buffer.from(text, "latin1");

/** `7 "bot<E9>"` and a line end, as the zstd program packs it. */
const ZSTD = Buffer.from("28b52ffd0058490000372022626f74e9220a", "hex");

test("a log of many files, plain and packed, has U+FFFD for each bad byte", async () => {
  const lake = await localEvents(LOG);
  // Long enough to be unpacked in several chunks, with characters across their ends.
  const euros = Buffer.from(`0 "${"€".repeat(100)}"\n`.repeat(2000));
  for (let file = 0; file < 10; file++) lake.write(DAYS[0], `good-${file}`, '1 "café"\n');
  lake.write(DAYS[1], "plain", Buffer.concat([euros, latin1('5 "bot\xe9"\n')]));
  lake.write(DAYS[1], "packed.gz", gzipSync(Buffer.concat([latin1('6 "\xff\xe2\x82"\r\n'), euros])));
  lake.write(DAYS[1], "packed.zst", ZSTD);
  expect((await lake.build()).problems).toEqual([]);

  for (const version of ENGINES) {
    const db = await engine(version, { path: lake.out, readOnly: true });
    const rows = await db.rows("SELECT id, note, count(*)::INTEGER FROM db.events GROUP BY ALL ORDER BY id");
    expect(rows.map(Object.values), version).toEqual([
      [0, "€".repeat(100), 4000],
      [1, "café", 10],
      [5, "bot\ufffd", 1],
      [6, "\ufffd\ufffd", 1],
      [7, "bot\ufffd", 1],
    ]);
  }
  expect(readFileSync(lake.pathOf(DAYS[1], "plain")).includes(0xe9)).toBe(true);
});

test.each([
  ["UTF-16", Buffer.from('\ufeff1 "x"\n', "utf16le")],
  ["gzip under a plain name", gzipSync('1 "x"\n')],
])("%s is not mended, and fails its table", async (_, body) => {
  const lake = await localEvents(LOG);
  lake.write(DAYS[0], "odd", body);
  const [problem] = (await lake.build()).problems;
  expect(problem.message).toContain(`${lake.pathOf(DAYS[0], "odd")} cannot be read`);
});

test("a zstd file of many blocks is mended whole", async () => {
  const file = join(scratch(), "data.zst");
  const db = await duckdb();
  await db.run(`COPY (FROM range(100000)) TO '${file}' (FORMAT csv, HEADER false, COMPRESSION zstd)`);
  appendFileSync(file, ZSTD);
  await prepareText(file, file, { kind: "json", dialect: "openx" });
  const lines = `read_csv('${file}', columns = {line: 'VARCHAR'}, quote = '', auto_detect = false)`;
  expect(await db.rows(`SELECT count(*)::INTEGER AS count, last(line) AS line FROM ${lines}`)).toEqual([
    { count: 100_001, line: '7 "bot\ufffd"' },
  ]);
});

test("the mirror and a small table's view mend any bytes alike", async () => {
  const byte = fc.constantFrom(0x41, 0x80, 0x90, 0xa0, 0xbf, 0xc0, 0xc3, 0xe0, 0xe2, 0xed, 0xf0, 0xf4, 0xff);
  const bytes = Buffer.from(fc.sample(byte, { seed: 1, numRuns: 200_000, unbiased: true }));
  const file = join(scratch(), "data");
  writeFileSync(file, bytes);
  const db = await duckdb();
  const [{ text }] = await db.rows(`SELECT ${decodeMending(sql`content`)} AS text FROM read_blob('${file}')`);
  await prepareText(file, file, { kind: "json", dialect: "openx" });
  expect(readFileSync(file).equals(Buffer.from(text))).toBe(true);
});
