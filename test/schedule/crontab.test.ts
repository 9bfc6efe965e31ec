import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { crontab } from "../../src/schedule/crontab.ts";
import { proxiesWithLogin, rebuildCommand } from "../../src/schedule/rebuild-command.ts";
import { parseRecurrence } from "../../src/schedule/recurrence.ts";
import { serviceUnit } from "../../src/schedule/systemd.ts";
import { runCli } from "../support/cli.ts";
import { duckdb, scratch } from "../support/duckdb.ts";
import { runProgram } from "../support/process.ts";
import { HOSTILE } from "./schedules.ts";

const HOURLY = parseRecurrence("@hourly");

/** What each cron makes of a command before the shell sees it. An unescaped % ends it. */
const CRONS = {
  debian: (command) => command.replace(/\\(.)|%.*/g, (all, next) => (next ? ("%\\".includes(next) ? next : all) : "")),
  cronie: (command) => command.replace(/\\(.)|%.*/g, (all, next) => (next ? (next === "%" ? next : all) : "")),
  busybox: (command) => command,
};

function runAsCron(table, cron = CRONS.debian) {
  const [line, ...others] = table.split("\n").filter((text) => /^[^#]/.test(text));
  expect(others).toEqual([]);
  const bare = [`HOME=${scratch()}`, "LOGNAME=cron", "PATH=/usr/bin:/bin", "SHELL=/bin/sh"];
  return runProgram("env", ["-i", ...bare, "/bin/sh", "-c", cron(line.replace(/^(\S+ ){5}/, ""))], { cwd: "/" });
}

test("the printed line builds the catalog under cron's bare environment, from a hostile folder", async () => {
  const [lake, folder] = [scratch(), join(scratch(), HOSTILE)];
  mkdirSync(folder);
  const db = await duckdb();
  await db.writeParquet(join(lake, "a.parquet"), "SELECT 7 AS id");
  const StorageDescriptor = {
    Location: lake,
    Columns: [{ Name: "id", Type: "int" }],
    SerdeInfo: { SerializationLibrary: "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe" },
  };
  writeFileSync(
    join(folder, "t.json"),
    JSON.stringify({ Table: { DatabaseName: "db", Name: "t", StorageDescriptor } }),
  );
  writeFileSync(join(folder, "glue-duckdb.yaml"), "glueJson: t.json\nschedule:\n  cron: '5 4 * * *'\n");

  const out = join(scratch(), "100%.duckdb");
  const env = { GLUE_DUCKDB_VIEW_PREFIX: "v%_", AWS_SESSION_TOKEN: "testing-token", TZ: "Asia/Tokyo" };
  const printed = await runCli(["schedule", "cron", "--out", out, "--log", "a log"], { cwd: folder, env });
  expect(printed.stdout).toMatch(/^# Next runs.*\n(# .* 04:05 Asia\/Tokyo\n){3}5 4 \* \* \* cd /);
  expect(printed.stdout).not.toContain("testing");
  expect(printed.stderr).toContain("keys in this shell were not copied");

  await runAsCron(printed.stdout);
  await db.run(`ATTACH '${out}' AS built (READ_ONLY)`);
  expect(await db.rows('FROM built.db."v%_t"')).toEqual([{ id: 7 }]);
  expect(readFileSync(join(folder, "a log"), "utf8")).toContain("1 table");
});

test.each(Object.keys(CRONS))("any word survives %s's cron and the shell", async (name) => {
  const word = fc.string({ unit: fc.constantFrom(..."%\\'\" $`*a=#~;"), maxLength: 6 });
  for (const words of fc.sample(fc.array(word, { minLength: 20, maxLength: 20 }), { seed: 5, numRuns: 12 })) {
    const command = { folder: "/", environment: [], words: ["/usr/bin/printf", "%s\\n", ...words] };
    const printed = await runAsCron(crontab(command, HOURLY, { zone: "UTC" }), CRONS[name]);
    expect(printed).toBe(`${words.join("\n")}\n`);
  }
});

const options = { include: { type: "list" }, cache: { type: "boolean" }, out: { type: "string", path: true } };
const commandFor = (given, environment = {}) =>
  rebuildCommand(given, options, { program: ["/node", "/cli"], folder: "/srv", environment, configPath: undefined });

test("flags and variables become flags, and only named AWS settings are copied", () => {
  const given = [
    { key: "include", origin: "environment", texts: ["a", "-b"] },
    { key: "cache", origin: "environment", texts: ["off"] },
    { key: "out", origin: "flag", texts: ["c.duckdb"] },
    { key: "region", origin: "file", texts: ["from-the-file"] },
  ];
  const environment = {
    AWS_PROFILE: "p",
    AWS_SECRET_ACCESS_KEY: "s",
    AWS_CONTAINER_AUTHORIZATION_TOKEN: "s",
    OTHER: "s",
  };
  expect(commandFor(given, environment)).toEqual({
    folder: "/srv",
    environment: [["AWS_PROFILE", "p"]],
    words: ["/node", "/cli", "build", "--include", "a", "--include=-b", "--no-cache", "--out", "/srv/c.duckdb"],
  });
});

test("a proxy and a CA bundle reach the build, but a proxy's password does not", () => {
  const network = { AWS_CA_BUNDLE: "/ca.pem", HTTP_PROXY: "http://proxy:3128", no_proxy: "localhost,.corp" };
  const withLogin = { HTTPS_PROXY: "http://me:hunter2@proxy:3128", https_proxy: "me:hunter2@proxy:3128" };
  expect(Object.fromEntries(commandFor([], { ...network, ...withLogin }).environment)).toEqual(network);
  expect(proxiesWithLogin({ ...network, ...withLogin })).toEqual(Object.keys(withLogin));
});

test("what a crontab cannot hold, or must not, is refused", () => {
  const including = (text) => commandFor([{ key: "include", origin: "flag", texts: [text] }]);
  expect(() => including("a\n* * * * * id")).toThrow("line break");
  expect(() => crontab(including("a".repeat(1000)), HOURLY, { zone: "UTC" })).toThrow("998 bytes");
  expect(() => commandFor([], { AWS_ENDPOINT_URL: "http://me:hunter2@localhost" })).toThrow(
    /^AWS_ENDPOINT_URL(?!.*hunter2)/,
  );
  expect(() => commandFor([], { AWS_ENDPOINT_URL: "http://localhost/?token=hunter2" })).toThrow(
    /^AWS_ENDPOINT_URL(?!.*hunter2)/,
  );
});

test("a systemd service escapes specifiers, variables and quotes", () => {
  const command = {
    folder: "/5% a\\",
    environment: [["AWS_PROFILE", "a $b%"]],
    words: ["/a b/node", ";", '$x%h"\\', ""],
  };
  expect(serviceUnit(command, "me").split("\n").slice(-4, -1)).toEqual([
    "WorkingDirectory=/5%% a\\/",
    'Environment="AWS_PROFILE=a $b%%"',
    'ExecStart="/a b/node" ";" "$$x%%h\\"\\\\" ""',
  ]);
});
