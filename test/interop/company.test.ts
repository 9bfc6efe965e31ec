// The path of docs/walkthrough.md, with nothing of ours but the CLI: moto is Glue, MinIO is S3 and Trino is Athena.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { scratch } from "../support/duckdb.ts";
import { compact, fillLake, writeOrders } from "./company-lake.ts";
import { withCliOnPath } from "./support/cli-on-path.ts";
import { duckdbPrefix } from "./support/duckdb-cli.ts";
import { startMinio, startMoto } from "./support/servers.ts";
import { startSuperset } from "./support/superset.ts";
import { startTrino } from "./support/trino.ts";

/** Each chart's dataset, its settings, and its rows as worked out from the data in company-lake.ts. */
const DASHBOARD = [
  [
    "orders",
    { total: "SUM(cents)", groups: ["status"] },
    [
      ["test", 100],
      ["paid", 6500],
    ],
  ],
  // Orders 4, 7 and 10.
  ["stg_orders", { total: "SUM(cents)", range: "2026-03-14 : 2026-03-15" }, [[2100]]],
  // The days' 1800, 2100 and 2600 cents, each over 12 clicks: 150 + 175 + 216.
  ["daily_sales", { total: "SUM(cents_per_click)" }, [[541]]],
  ["clicks", { range: "2026-03-14 : 2026-03-16" }, [[24]]],
  [
    "team_costs",
    { total: "SUM(cost)", groups: ["team"] },
    [
      ["web", 0.0000412],
      ["untagged", 1.5],
    ],
  ],
  [
    "bucket_calls",
    { total: "COUNT(bucket)", groups: ["caller"] },
    [
      [null, 0],
      ["AssumedRole", 1],
    ],
  ],
];
const TOTALS = DASHBOARD.map(([, , rows]) => rows);

/** The rows of each table and view that Trino can read. It has no reader for CloudTrail's files. */
const VERIFIED = {
  "billing.costs": 2,
  "marts.daily_sales": 3,
  "marts.stg_clicks": 36,
  "marts.stg_orders": 10,
  "marts.team_costs": 2,
  "shop.orders": 11,
  "web.clicks": 36,
};

function stoppedAtEnd(starting) {
  onTestFinished(async () => (await starting).stop(), 600_000);
  return starting;
}

// One test, because the servers are slow to start.
test("a company's dashboard has Trino's numbers, and keeps them through a compaction and in a mirror", async () => {
  const folder = scratch();
  let configureSuperset;
  const configured = new Promise((resolve) => {
    configureSuperset = resolve;
  });
  const startingSuperset = stoppedAtEnd(startSuperset(join(folder, "home"), configured));
  // After a failure, Superset must finish starting before it can be stopped. The last hook runs first.
  onTestFinished(() => configureSuperset({}));
  const [moto, minio] = await Promise.all([startMoto(), startMinio()].map(stoppedAtEnd));
  const [trino] = await Promise.all([
    stoppedAtEnd(startTrino(minio, join(folder, "trino"), { likeAthena: true, glue: moto })),
    fillLake({ moto, minio }, join(folder, "objects")),
  ]);
  await writeOrders(trino);

  const env = { ...minio.env, AWS_ENDPOINT_URL_GLUE: moto.endpoint };
  async function cli(args, variables = {}) {
    const { code, stdout, stderr } = await runCli(args, { cwd: folder, env: { ...env, ...variables } });
    expect(code, stderr + stdout).toBe(0);
    return stdout;
  }
  const report = async (args, variables) => JSON.parse(await cli([...args, "--json"], variables));

  const prefix = await duckdbPrefix();
  const withHttpfs = {
    DUCKDB_PREFIX: prefix,
    LD_PRELOAD: join(prefix, "lib/libstdc++.so.6"),
    NODE_OPTIONS: `--import ${new URL("support/with-httpfs.mjs", import.meta.url)}`,
  };
  async function expectTrinoToAgree() {
    const flags = ["--all", "--trino", trino.url, "--data-source", "awsdatacatalog"];
    const { tables } = await report(["verify", "shop", "web", "billing", "marts", ...flags], withHttpfs);
    expect(tables).toMatchObject(Object.entries(VERIFIED).map(([name, rows]) => ({ name, rows, status: "same" })));
  }

  writeFileSync(join(folder, "glue-duckdb.yaml"), "out: catalog.duckdb\nversioned: true\n");
  expect(await report(["build"])).toMatchObject({ counts: { built: 4, views: 5 }, problems: [] });
  // conda-forge has no aws extension, so DuckDB cannot sign in itself.
  await cli(["superset", "--with-keys"]);
  configureSuperset({
    config: "import superset_glue",
    env: { ...env, PYTHONPATH: folder, PATH: withCliOnPath(folder) },
  });
  await expectTrinoToAgree();

  const superset = await startingSuperset;
  await superset.importBundle(join(folder, "bundle.zip"));
  const ids = await superset.datasetIds();
  const chart = async ([dataset, settings]) => (await superset.chart(ids[dataset], settings)).map(Object.values);
  const loadDashboard = () => Promise.all(DASHBOARD.map(chart));
  expect(await loadDashboard()).toEqual(TOTALS);

  // Until the rebuild, the two charts that read clicks fail. None shows a smaller total.
  await compact({ minio, trino });
  const meanwhile = await Promise.all(DASHBOARD.map((one) => chart(one).catch((error) => error.message)));
  const fileIsGone = expect.stringMatching(/s3:\/\/stream\/events\/.*HTTP 404/);
  expect(meanwhile).toEqual([...TOTALS.slice(0, 2), fileIsGone, fileIsGone, ...TOTALS.slice(4)]);

  // Six files of orders have become three, and twelve of clicks six.
  expect(await report(["build"])).toMatchObject({ changes: { filesAdded: 9, filesRemoved: 18 }, problems: [] });
  expect(await loadDashboard()).toEqual(TOTALS);

  await cli(["build", "--mirror", "."]);
  await expectTrinoToAgree();
  await Promise.all([moto.stop(), minio.stop()]);
  expect(await loadDashboard()).toEqual(TOTALS);
  expect(await report(["status", "--max-age", "45m"])).toMatchObject({ ok: true });
  expect(superset.output.stderr.match(/Booting worker/g)).toHaveLength(1);
});
