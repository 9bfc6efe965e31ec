// conda-forge has no `aws` extension, so DuckDB gets its credentials here through `setup --with-keys`.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { forwardProxy, privateAuthority } from "../support/corporate-network.ts";
import { duckdb, scratch } from "../support/duckdb.ts";
import { fakeAws } from "../support/fake-aws.ts";
import { fakeSignIn } from "../support/fake-sign-in.ts";
import { tableRecord } from "../support/glue-records.ts";
import { runProgram, spawnProgram } from "../support/process.ts";
import { withCliOnPath } from "./support/cli-on-path.ts";
import { duckdbPrefix } from "./support/duckdb-cli.ts";
import { supersetPrefix } from "./support/superset.ts";

const QUERY = "SELECT sum(id) FROM db.t";
const page = readFileSync(new URL("../../docs/credentials.md", import.meta.url), "utf8");

/** A catalog of one table in S3, in a folder whose `glue-duckdb` and `duckdb` are on the PATH. */
async function company({ flags = [], variables = async () => ({}) } = {}) {
  const aws = await fakeAws();
  const cwd = scratch();
  await (await duckdb()).writeParquet(join(cwd, "data"), "SELECT 42 AS id");
  aws.addBucket("lake", { region: "eu-west-1", requesterPays: flags.includes("--requester-pays") });
  aws.put("s3://lake/t/a", readFileSync(join(cwd, "data")));
  aws.addTable("db", tableRecord({ name: "t", location: "s3://lake/t/", columns: { id: "int" } }));
  const signIn = await fakeSignIn(aws);

  const prefix = await duckdbPrefix();
  const settings = `SET extension_directory = '${prefix}/duckdb/extensions'; SET autoinstall_known_extensions = false;`;
  const PATH = withCliOnPath(cwd, join(prefix, "bin"));
  const env = { ...signIn.env, ...(await variables(aws)), PATH, DUCKDB_PREFIX: prefix };
  const built = await runCli(["build", "--out", "catalog.duckdb", "--profile", "role", ...flags], { cwd, env });
  expect(built.code, built.stderr).toBe(0);
  aws.clearRequests();

  /** Runs a query in the duckdb CLI, after `own` SQL and then what `setup` prints with these flags, if any. */
  function session(query, { flags, own = "", variables = {} }) {
    const setup = flags ? `glue-duckdb setup --catalog catalog.duckdb ${flags}` : "";
    const line = `duckdb -unsigned -list -readonly -init <(echo "$FIRST"; ${setup}) catalog.duckdb -c "${query}"`;
    return spawnProgram("bash", ["-c", line], {
      cwd,
      env: { ...env, ...variables, FIRST: `${settings} ${own && `LOAD httpfs; ${own}`}` },
    }).finished;
  }
  return { aws, signIn, cwd, env, session };
}

const WITH_KEYS = { flags: "--with-keys" };
const ANSWER = /^42$/m;
const readers = ({ aws, signIn }) => [
  ...new Set(aws.requests.filter(({ status }) => status < 300).map(({ accessKey }) => signIn.roleOf(accessKey))),
];

test("the duckdb CLI reads as the build's profile, and again after those credentials have expired", async () => {
  const found = await company();
  const first = await runProgram("glue-duckdb", ["setup", "--catalog", "catalog.duckdb", "--with-keys"], found);
  expect((await found.session(QUERY, { own: first })).stdout).toMatch(ANSWER);
  found.signIn.expireAll();
  expect((await found.session(QUERY, { own: first })).stderr).toContain("HTTP 400");
  const stored = "SELECT 'stored ' || count(*) FROM duckdb_secrets() WHERE persistent";
  const { stdout } = await found.session(`${QUERY}; ${stored}`, WITH_KEYS);
  expect(stdout).toMatch(ANSWER);
  expect(stdout).toContain("stored 0");
  expect(readers(found)).toEqual(["role"]);
});

test.each(["user", "sso", "web", "process", "container"])("DuckDB reads with the source %s", async (source) => {
  const found = await company();
  // Without the build's profile on this machine, the default chain is used.
  const hasProfile = "AWS_PROFILE" in found.signIn.sources[source];
  const variables = {
    ...found.signIn.sources[source],
    ...(!hasProfile && { AWS_CONFIG_FILE: join(found.cwd, "none") }),
  };
  expect((await found.session(QUERY, { ...WITH_KEYS, variables })).stdout).toMatch(ANSWER);
  expect(readers(found)).toEqual([source]);
});

test("the manual's Python connects anew after its credentials have expired, and its cursors are in UTC", async () => {
  const { aws, signIn, cwd, env } = await company();
  const [, connect] = /^```python\n(import subprocess.*?)^```/ms.exec(page);
  writeFileSync(
    join(cwd, "program.py"),
    `import duckdb, functools, os
duckdb.connect = functools.partial(duckdb.connect, config={"allow_unsigned_extensions": "true",
    "autoinstall_known_extensions": "false", "extension_directory": os.environ["DUCKDB_PREFIX"] + "/duckdb/extensions"})
${connect}
for _ in range(2):
    with connect() as connection:
        print(connection.cursor().sql("SELECT (${QUERY}), current_setting('TimeZone')").fetchone())
`,
  );
  // The first credentials expire as soon as they have read the file.
  aws.intercept(({ operation }) => void (operation === "GetObject" && signIn.expireAll()));
  const python = join(await supersetPrefix(), "bin", "python");
  const printed = await runProgram(python, ["program.py"], { cwd, env: { ...env, TZ: "Asia/Tokyo" } });
  expect(printed).toBe("(42, 'UTC')\n".repeat(2));
  expect(new Set(aws.requests.map(({ accessKey }) => accessKey)).size).toBe(2);
});

test("a requester-pays bucket is read, by s3a:// too, with our secrets or the user's own", async () => {
  const { aws, session } = await company({ flags: ["--requester-pays"] });
  const spellings = "SELECT sum(id) FROM read_parquet(['s3://lake/t/a', 's3a://lake/t/a', 's3n://lake/t/a']);";
  expect((await session(spellings, WITH_KEYS)).stdout).toMatch(/^126$/m);
  const own = aws.secretSql.replace("'testing'", "'key-of-user'").replace("us-east-1", "eu-west-1");
  expect((await session(QUERY, { own })).stderr).toContain("403");
  expect((await session(QUERY, { own, flags: "--no-secrets" })).stdout).toMatch(ANSWER);
});

test("DuckDB goes through the proxy and trusts the CA bundle, and no printed set-up holds the password", async () => {
  const proxy = await forwardProxy({ login: "me:p@ss-HUSH" });
  const { bundle, secure } = await privateAuthority();
  const HTTPS_PROXY = `http://me:p%40ss-HUSH@${proxy.host}`;
  const variables = async (aws) => ({
    HTTPS_PROXY,
    AWS_CA_BUNDLE: bundle,
    AWS_ENDPOINT_URL: await secure(aws.endpoint),
  });
  const found = await company({ variables });
  const { host } = new URL(found.env.AWS_ENDPOINT_URL);
  const printed = await runProgram("glue-duckdb", ["setup", "--catalog", "catalog.duckdb", "--no-secrets"], found);
  expect(printed + readFileSync(join(found.cwd, "catalog.duckdb"), "latin1")).not.toContain("HUSH");

  const own = `CREATE SECRET (TYPE s3, KEY_ID 'key-of-user', SECRET 's', REGION 'eu-west-1', ENDPOINT '${host}', URL_STYLE 'path');`;
  const targetsOf = async (how) => {
    proxy.targets.length = 0;
    const { stdout, stderr } = await found.session(QUERY, how);
    expect(stdout, stderr).toMatch(ANSWER);
    return [...new Set(proxy.targets)];
  };
  expect(await targetsOf({ own, flags: "--no-secrets" })).toEqual([host]);
  expect(await targetsOf(WITH_KEYS)).toEqual([host]);
  expect(await targetsOf({ ...WITH_KEYS, variables: { NO_PROXY: "127.0.0.1" } })).toEqual([]);
  expect((await found.session(QUERY, { own })).stderr).toMatch(/SSL|certificate/);

  const preload = `--import ${new URL("./support/with-httpfs.mjs", import.meta.url)}`;
  const queried = await runCli(["query", "--csv", "--profile", "role", "SELECT id FROM glue.db.t"], {
    env: { ...found.env, NODE_OPTIONS: preload, LD_PRELOAD: join(found.env.DUCKDB_PREFIX, "lib/libstdc++.so.6") },
  });
  expect(queried.stdout, queried.stderr).toBe("id\n42\n");
});
