import { expect, test } from "vitest";
import { awsLake } from "../build/lakes.ts";
import { runCli } from "../support/cli.ts";

test("status and refresh tell a monitor or a scheduler by their exit codes", { timeout: 180_000 }, async () => {
  const lake = await awsLake();
  const run = (...args) => runCli(args, { cwd: lake.outFolder, env: lake.aws.env });
  for (const table of ["db.a", "db.b"]) lake.table(table);
  expect(await run("status")).toMatchObject({ code: 1, stderr: expect.stringContaining("no readable catalog") });
  await lake.build();
  expect(await run("status", "--max-age", "1h")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^catalog.duckdb was built .* ago: 2 tables, 2 files, 8 B\.\n$/),
  });
  const old = await run("status", "--max-age", "1ms", "--json");
  expect([old.code, JSON.parse(old.stdout)]).toMatchObject([3, { ok: false, tooOld: true, counts: { stale: 0 } }]);

  await lake.build({ include: ["a$"] });
  expect(await run("status")).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(
      /Held back:\n {2}db\.b: .*--allow-drop\.\nStale:\n {2}db\.b: kept as listed .* ago\n$/,
    ),
  });

  // The table that was asked for is fine, so another's being stale does not fail the job.
  lake.put("db.a", "b");
  expect((await run("refresh", "db.a", "--dry-run")).stderr).toContain("would get these anew: 1 table");
  expect(await run("refresh", "db.a")).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/^Refreshed catalog.duckdb in .*: 1 table, 2 files/m),
  });
});
