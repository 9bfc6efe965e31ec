import { readFileSync } from "node:fs";
import { join } from "node:path";
import { GetObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { parquetMetadata } from "hyparquet";
import { withEngine } from "../src/duckdb/engine.ts";
import { sql, text } from "../src/duckdb/sql.ts";
import { startAwsProcess } from "./harness/aws-process.ts";
import { count, duration, ratio, timed } from "./harness/measure.ts";
import { glueDuckdb } from "./harness/programs.ts";
import type { Suite } from "./suite.ts";

/** Every serial read costs the same, so this many are timed and the time is scaled to all files. */
const SERIAL_READS = 250;

const keyOf = (index) => `events/batch=${Math.floor(index / 20)}/part-${index}.parquet`;

/** Only the last file has the column `rare`, so a crawl that skips footers misses it. */
export function populate(aws, { files, usual, rare }) {
  const bytes = readFileSync(usual);
  for (let index = 0; index < files; index++) {
    aws.put(`s3://lake/${keyOf(index)}`, index === files - 1 ? readFileSync(rare) : bytes);
  }
}

async function readFootersInTurn(aws, files) {
  const client = new S3Client(aws.clientConfig);
  const read = async (index) => {
    const { Body } = await client.send(
      new GetObjectCommand({ Bucket: "lake", Key: keyOf(index), Range: "bytes=-65536" }),
    );
    parquetMetadata(await Body.transformToByteArray());
  };
  await read(0);
  const reads = Math.min(files, SERIAL_READS);
  const { ms } = await timed(async () => {
    for (let index = 0; index < reads; index++) await read(index);
  });
  client.destroy();
  return { ms: (ms * files) / reads };
}

const suite: Suite = (bench) => [
  {
    name: "crawl",
    async run() {
      const files = bench.scaled(10_000, 20);
      const folder = bench.folder();
      const [usual, rare, out] = ["usual", "rare", "catalog.duckdb"].map((name) => join(folder, name));
      const rows = sql`i AS id, 'user' || i AS name, i / 7 AS amount, DATE '2026-03-14' AS day FROM range(100) t(i)`;
      await withEngine((db) =>
        db.run(sql`COPY (SELECT ${rows}) TO ${text(usual)} (FORMAT parquet);
          COPY (SELECT true AS rare, ${rows}) TO ${text(rare)} (FORMAT parquet)`),
      );
      const aws = await startAwsProcess(bench, import.meta.url, { files, usual, rare });
      const build = async () => {
        await aws.takeCounts();
        const run = await glueDuckdb(
          ["build", "--crawl", "s3://lake/", "--out", out, "--cache-dir", join(folder, "cache")],
          aws,
        );
        return { ...run, reads: (await aws.takeCounts()).GetObject ?? 0 };
      };
      const serial = await readFootersInTurn(aws, files);
      const crawl = await build();
      const again = await build();

      const [[listed, hasRare]] = await withEngine(async (db) => {
        const found = await db.runAndReadAll(sql`ATTACH ${text(out)} AS built (READ_ONLY);
          SELECT (SELECT count(*)::INT FROM built._catalog.files), 'rare' IN (SELECT column_name FROM duckdb_columns())`);
        return found.getRows();
      });
      if (listed !== files || !hasRare)
        throw new Error(`The crawl found ${listed} of ${files} files, or lost a column`);
      return [
        {
          name: `Crawl of ${count(files)} Parquet files, against their footers one by one (scaled from ${SERIAL_READS})`,
          atLeast: 15,
          ...ratio({ serial, crawl }),
        },
        {
          name: "Footers read by a second crawl",
          value: again.reads,
          unit: "",
          atMost: 0,
          detail: `first ${count(crawl.reads)}; second took ${duration(again.ms)}`,
        },
      ];
    },
  },
];

export default suite;
