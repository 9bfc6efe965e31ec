import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BUILT_CLI, runCli } from "../support/cli.ts";
import { duckdb, scratch } from "../support/duckdb.ts";
import { fakeAws } from "../support/fake-aws.ts";
import { partitionRecord, tableRecord } from "../support/glue-records.ts";
import { runProgram } from "../support/process.ts";
import { duckdbPrefix } from "./support/duckdb-cli.ts";
import { supersetPrefix } from "./support/superset.ts";

const page = readFileSync(new URL("../../examples/python.md", import.meta.url), "utf8");
const python = async (cwd, lines, env) => {
  writeFileSync(join(cwd, "program.py"), lines.join("\n"));
  return runProgram(join(await supersetPrefix(), "bin/python"), ["program.py"], { cwd, env });
};

test("the Python guide attaches a catalog in S3, and picks up a new build", async () => {
  const [aws, db, cwd] = [await fakeAws(), await duckdb(), scratch()];
  await db.writeParquet(join(cwd, "rows"), "SELECT range::INT AS id FROM range(3)");
  const put = (path) => aws.put(`s3://lake/orders/${path}`, readFileSync(join(cwd, "rows")));
  const orders = tableRecord({ name: "orders", location: "s3://lake/orders/", keys: { region: "string" } });
  aws.addTable("sales", orders, [partitionRecord(orders, ["eu"]), partitionRecord(orders, ["us"])]);
  put("region=eu/a");
  const build = ["build", "--out", "s3://lake/catalog.duckdb", "--no-cache", "--settle", "0"];
  const built = await runCli(build, { cwd, env: aws.env });
  expect(built.code, built.stderr).toBe(0);
  put("region=us/a");

  const [attach, keep, again] = [...page.matchAll(/^```python\n(.*?)^```/gms)].map(([, block]) => block);
  const config = {
    allow_unsigned_extensions: "true",
    autoinstall_known_extensions: "false",
    extension_directory: join(await duckdbPrefix(), "duckdb/extensions"),
  };
  const keys = `KEY_ID '${aws.env.AWS_ACCESS_KEY_ID}', SECRET '${aws.env.AWS_SECRET_ACCESS_KEY}'`;
  const program = [
    "import duckdb, functools, re, subprocess",
    `duckdb.connect = functools.partial(duckdb.connect, config=${JSON.stringify(config)})`,
    // conda-forge has no aws extension.
    attach
      .replace(/"CREATE SECRET.*"/, JSON.stringify(`LOAD httpfs; ${aws.secretSql}`))
      .replace(
        "execute(setup)",
        `execute(re.sub("PROVIDER credential_chain.*?VALIDATION 'none'", "${keys}", setup, flags=re.S))`,
      ),
    keep,
    `subprocess.run(${JSON.stringify([process.execPath, BUILT_CLI, ...build])}, check=True, capture_output=True)`,
    // Until it connects again, it must give the old build's rows or none.
    `try: assert connection.sql("SELECT count(*) FROM sales.orders").fetchall() == [(3,)]`,
    "except duckdb.Error: pass",
    again,
  ];
  expect(await python(cwd, program, aws.env)).toBe("[(3,)]\n[(6,)]\n");
});

test.each(["--secrets", "--no-secrets"])(
  "Superset's module with %s sets up its own catalog, at any path",
  async (flag) => {
    const cwd = scratch();
    const path = join(cwd, `a "b' \n{é}😀""".duckdb`);
    for (const args of [
      ["demo"],
      ["build", "--glue-json", "glue-duckdb-demo/demo-glue.json", "--include", "^sales$", "--out", path],
      ["superset", "--catalog", path, "--worker-memory", "2", flag],
    ]) {
      const { code, stderr } = await runCli(args, { cwd });
      expect(code, stderr).toBe(0);
    }
    const program = [
      "import os, sqlalchemy, superset_glue",
      "for path in [os.environ['CATALOG'] + '?access_mode=read_only', ':memory:']:",
      "    engine = sqlalchemy.create_engine('duckdb:///' + path)",
      `    print(engine.execute("SELECT current_setting('TimeZone'), current_setting('memory_limit') = '2.0 GiB'").one())`,
    ];
    expect(await python(cwd, program, { CATALOG: path, TZ: "Asia/Tokyo" })).toBe(
      "('UTC', True)\n('Asia/Tokyo', False)\n",
    );
  },
);
