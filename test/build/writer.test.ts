import { readdirSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { spawnProgram } from "../support/process.ts";
import { awsLake } from "./lakes.ts";

vi.mock("node:os", async (original) => ({ ...(await original()), availableParallelism: () => 8 }));
vi.mock("../../src/emit/views/table-objects.ts", async (original) => {
  const real = await original();
  const tableStatements = (table, options) => [
    ...real.tableStatements(table, options),
    ...(table.view === "bad" ? ["SELECT nonsense"] : []),
  ];
  return { ...real, tableStatements };
});

test("several connections write the tables of one schema and of many, each whole or not at all", async () => {
  const lake = await awsLake();
  const names = ["big", "BIG", "a", "b"].flatMap((database, at) =>
    Array.from({ length: at === 0 ? 24 : 3 }, (_, index) => `${database}.t${at}_${index}`),
  );
  for (const table of names) lake.table(table);
  for (const table of ["big.bad", "lonely.bad"]) lake.table(table);
  const objects = () =>
    lake.column(`SELECT lower(schema_name || '.' || view_name) FROM duckdb_views()
      WHERE NOT internal AND schema_name <> '_catalog' AND view_name NOT LIKE '%$partitions' ORDER BY 1`);
  const expected = names.map((table) => table.toLowerCase()).sort();

  for (const file of ["b", "c"]) {
    for (const table of names) lake.put(table, file);
    const { problems } = await lake.build();
    expect(problems.map(({ database, code }) => [database, code])).toEqual([
      ["big", "rejected-by-duckdb"],
      ["lonely", "rejected-by-duckdb"],
    ]);
    expect(await objects()).toEqual(expected);
    expect(await lake.column("SELECT schema_name FROM duckdb_schemas() WHERE schema_name = 'lonely'")).toEqual([]);
  }
  expect(await lake.files()).toEqual(
    names.flatMap((t) => ["a", "b", "c"].map((f) => `${t.replace(".", "/")}/${f}`)).sort(),
  );
});

test("a large table's rows and objects, written side by side, stand or fall together", async () => {
  const lake = await awsLake();
  const count = 20_000;
  const keyAt = (index) => `${index < count ? "bad" : "good"}/${String(index).padStart(5, "0")}`;
  lake.aws.addBucket("large", { generated: { count: 2 * count, keyAt, body: "data", modified: 0 } });
  for (const name of ["bad", "good"]) lake.table(`db.${name}`, [], { location: `s3://large/${name}/` });
  lake.table("db.small");
  expect((await lake.build()).problems).toMatchObject([{ table: "bad", code: "rejected-by-duckdb" }]);
  expect(await lake.rows("SELECT table_name, count(*)::INT AS n FROM _catalog.files GROUP BY ALL ORDER BY 1")).toEqual([
    { table_name: "good", n: count },
    { table_name: "small", n: 1 },
  ]);
  expect(await lake.column("SELECT table_name FROM _catalog.tables ORDER BY 1")).toEqual(["good", "small"]);
  expect(await lake.column("SELECT view_name FROM duckdb_views() WHERE view_name IN ('bad', 'good')")).toEqual([
    "good",
  ]);
});

test("a file whose engine is left open is whole, and free for readers and writers", async () => {
  const lake = await awsLake();
  lake.table("db.t");
  const source = (path) => JSON.stringify(new URL(`../../src/build/${path}`, import.meta.url).href);
  const script = `
    (await import(${source("open-engine.ts")})).leaveEnginesToExit();
    await (await import(${source("build-catalog.ts")})).buildCatalog(${JSON.stringify({ out: lake.out, ...lake.options })});
    const waiting = setInterval(() => {}, 1000);
    process.once("SIGTERM", () => clearInterval(waiting));
    process.exitCode = 3;
    console.log("built");`;
  const args = ["--import", "tsx", "--input-type=module", "-e", script];
  const builder = spawnProgram(process.execPath, args, { env: lake.aws.env });
  onTestFinished(() => void builder.kill("SIGKILL"));
  await expect.poll(() => builder.output.stdout, { timeout: 60_000 }).toBe("built\n");
  await lake.edit("CREATE TABLE mine AS SELECT 1 AS n");
  const bytes = readFileSync(lake.out);
  builder.kill("SIGTERM");
  expect(await builder.finished).toMatchObject({ code: 3 });
  expect(readFileSync(lake.out).equals(bytes)).toBe(true);
  expect(await lake.files()).toEqual(["db/t/a"]);
  expect(readdirSync(lake.outFolder)).toEqual(["catalog.duckdb"]);
});
