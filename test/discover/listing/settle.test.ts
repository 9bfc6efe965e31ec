import { join } from "node:path";
import { S3Client } from "@aws-sdk/client-s3";
import { describe, expect, onTestFinished, test } from "vitest";
import { buildCatalog, refreshCatalog } from "../../../src/index.ts";
import { duckdb, scratch } from "../../support/duckdb.ts";
import { fakeAws } from "../../support/fake-aws.ts";
import { partitionRecord, projection, tableRecord } from "../../support/glue-records.ts";
import { savedGlue } from "../fresh/lake.ts";

const LONG_AGO = Date.UTC(2024, 0, 1);

/** A built table with the files `a` and `b` in each of two partitions. */
async function builtLake(layout, modified = LONG_AGO) {
  const aws = await fakeAws();
  const s3Client = new S3Client(aws.clientConfig);
  onTestFinished(() => s3Client.destroy());
  const folder = scratch();
  const parameters = layout === "projected" ? projection({ n: { type: "integer", range: "1,9" } }) : {};
  const table = tableRecord({ name: "t", location: "s3://lake/t/", format: "json", keys: { n: "int" }, parameters });
  const register = (...values) => savedGlue(folder, [table], { t: values.map((n) => partitionRecord(table, [n])) });
  const options = { out: join(folder, "catalog.duckdb"), s3Client, cache: false, settle: 0 };
  const glueJson = register(1, 2);
  const put = (path, time = Date.now()) => aws.put(`s3://lake/t/n=${path}`, '{"id": 1}', { modified: time });
  for (const path of ["1/a", "1/b", "2/a", "2/b"]) put(path, modified);
  await buildCatalog({ ...options, glueJson });

  return {
    put,
    register,
    firstLists: aws.count("ListObjectsV2"),
    remove: (...paths) => paths.map((path) => aws.remove(`s3://lake/t/n=${path}`)),
    /** Rebuilds. `beforeListing` is called with 0 before the first listing, then with 1, and so on. */
    async rebuild(beforeListing = (_turn) => {}, command = "build") {
      const prefixes = [];
      const undo = aws.intercept(({ operation, prefix }) => {
        if (operation === "ListObjectsV2") beforeListing(prefixes.push(prefix) - 1);
      });
      const report = await (command === "build"
        ? buildCatalog({ ...options, glueJson })
        : refreshCatalog({ ...options, tables: ["db.t"] }));
      undo();
      const db = await duckdb({ path: options.out, readOnly: true });
      const rows = await db.rows("SELECT path[15:] AS file FROM _catalog.files ORDER BY file");
      return { files: rows.map(({ file }) => file).join(" "), prefixes, notes: report.tables[0].notes };
    },
  };
}

describe.each(["projected", "registered"])("a %s table", (layout) => {
  test.each(["build", "refresh"])("a %s waits for a job that deletes and then writes", async (command) => {
    const lake = await builtLake(layout);
    lake.remove("2/a", "2/b");
    lake.put("2/c");
    expect(await lake.rebuild((turn) => turn === 1 && lake.put("2/d"), command)).toEqual({
      files: "1/a 1/b 2/c 2/d",
      prefixes: ["t/", "t/n=2/", "t/n=2/"],
      notes: [],
    });
  });

  test("a build waits for a job that writes and then deletes", async () => {
    const lake = await builtLake(layout);
    lake.put("1/c");
    const { files, notes } = await lake.rebuild((turn) => turn > 0 && lake.remove(turn === 1 ? "1/a" : "1/b"));
    expect({ files, notes }).toEqual({ files: "1/c 2/a 2/b", notes: [] });
  });

  test("a first build, a quiet table and older appends are listed once", async () => {
    const lake = await builtLake(layout, Date.now());
    expect(lake.firstLists).toBe(1);
    expect((await lake.rebuild()).prefixes).toEqual(["t/"]);
    const older = await builtLake(layout);
    older.put("2/c", Date.now() - 60_000);
    expect(await older.rebuild()).toMatchObject({ files: "1/a 1/b 2/a 2/b 2/c", prefixes: ["t/"] });
  });

  test("a partition that never stops growing is taken as it is", async () => {
    const lake = await builtLake(layout);
    const { files, notes } = await lake.rebuild((turn) => lake.put(`2/c${turn}`));
    expect({ files, notes }).toEqual({ files: "1/a 1/b 2/a 2/b 2/c0 2/c1 2/c2 2/c3 2/c4", notes: [] });
  });

  test("a rewrite that outlasts the listings is reported", async () => {
    const lake = await builtLake(layout);
    lake.remove("2/a");
    const { notes } = await lake.rebuild((turn) => lake.put(`2/c${turn}`));
    expect(notes).toMatchObject([{ code: "unsettled-partitions", count: 1 }]);
    expect(notes[0].message).toContain("s3://lake/t/n=2/");
  });
});

test("a partition that has lost all its files is reported only while it is registered", async () => {
  const emptied = async (layout, ...registered) => {
    const lake = await builtLake(layout);
    lake.remove("2/a", "2/b");
    lake.register(...registered);
    const { files, notes } = await lake.rebuild();
    expect(files).toBe("1/a 1/b");
    return notes.map(({ code, message }) => `${code}: ${message}`);
  };
  expect(await emptied("registered", 1, 2)).toEqual([
    expect.stringMatching(/^emptied-partitions: .*t\/n=2\/ lost all/),
  ]);
  expect(await emptied("registered", 1)).toEqual([]);
  expect(await emptied("projected", 1, 2)).toEqual([]);
});
