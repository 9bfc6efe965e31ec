import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { duckdb, scratch } from "../support/duckdb.ts";
import { fakeAws } from "../support/fake-aws.ts";
import { partitionRecord, tableRecord } from "../support/glue-records.ts";
import { duckdbCli } from "./support/duckdb-cli.ts";

const hasIpv6 = Object.values(networkInterfaces()).some((all) => all.some(({ address }) => address === "::1"));
const HOSTS = ["127.0.0.1", ...(hasIpv6 ? ["[::1]"] : [])];

test.each(HOSTS)("--proxy at %s reads awkward keys, and only those of the partition asked for", async (host) => {
  const folder = scratch();
  await (await duckdb()).writeParquet(join(folder, "rows"), "SELECT 1 AS id");
  const body = readFileSync(join(folder, "rows"));
  const aws = await fakeAws();
  const table = tableRecord({ name: "t", location: "s3://lake/t/", keys: { k: "string" } });
  const values = ["a b+c", "é%3A#", "z"];
  aws.addTable(
    "db",
    table,
    values.map((value) => partitionRecord(table, [value])),
  );
  const pathsOf = (value) => ["it's", "x[1]*", "09:00+00:00"].map((name) => `s3://lake/t/k=${value}/${name}`).sort();
  for (const path of values.flatMap(pathsOf)) aws.put(path, body);

  const asked = new Set();
  const proxy = createServer((request, response) => {
    asked.add(decodeURIComponent(new URL(request.url, "http://proxy").pathname).replace("/cache/", "s3://"));
    const [, start = 0, end = body.length - 1] = /(\d+)-(\d+)/.exec(request.headers.range ?? "")?.map(Number) ?? [];
    // Without this header, DuckDB 1.5.1 now and then fails with "Overflow in timestamp subtraction".
    response.setHeader("Last-Modified", new Date(0).toUTCString());
    response.writeHead(request.headers.range ? 206 : 200, { "Content-Length": end - start + 1 });
    response.end(body.subarray(start, end + 1));
  });
  await once(proxy.listen(0, host.replace(/[[\]]/g, "")), "listening");
  onTestFinished(() => void proxy.close());

  const database = join(folder, "catalog.duckdb");
  const url = `http://${host}:${proxy.address().port}/cache`;
  expect(await runCli(["build", "--out", database, "--proxy", url], { env: aws.env })).toMatchObject({ code: 0 });
  aws.clearRequests();
  for (const value of values) {
    asked.clear();
    expect(await duckdbCli(`FROM db.t WHERE k = '${value}'`, { database })).toEqual(Array(3).fill({ id: 1, k: value }));
    const rows = await duckdbCli(`SELECT "$path" AS path FROM db.t(k := '${value}') ORDER BY 1`, { database });
    expect(rows.map((row) => row.path)).toEqual(pathsOf(value));
    expect([...asked].sort()).toEqual(pathsOf(value));
  }
  expect(aws.requests).toEqual([]);
});
