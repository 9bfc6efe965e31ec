import { expect, test } from "vitest";
import { guardFormula } from "../../src/query/csv-formulas.ts";
import { localLake } from "../build/lakes.ts";
import { runCli } from "../support/cli.ts";

test.each(["=1+1", "@SUM(A1)", "+49", "-1+1", "%x", " =1", "\t=1", "\r=1", '""=1', "-1 day+A1"])(
  "guards %j",
  (cell) => {
    expect(guardFormula(cell)).toBe(`'${cell}`);
  },
);

test("query --csv guards text and names, counts them, and leaves numbers; --exact keeps the bytes", async () => {
  const lake = await localLake();
  await lake.table("db.t", "SELECT '=cmd|x' AS s", { columns: { s: "string" } });
  const select = `SELECT s, 'a=b' AS "@b", -5 AS n, -1e-7 AS d, -INTERVAL 25 HOUR - INTERVAL 2 DAY AS i FROM glue.db.t`;
  const query = (...flags) => runCli(["query", "--glue-json", lake.json, "--no-cache", ...flags, select]);
  const [guarded, exact, alone] = await Promise.all([query("--csv"), query("--csv", "--exact"), query("--exact")]);
  expect(guarded.stdout).toBe("s,'@b,n,d,i\n'=cmd\\|x,a=b,-5,-1e-07,-2 days -25:00:00\n");
  expect(guarded.stderr).toContain("Put ' before 2 cells");
  expect(exact.stdout).toBe("s,@b,n,d,i\n=cmd|x,a=b,-5,-1e-07,-2 days -25:00:00\n");
  expect(exact.stderr).not.toContain("Put '");
  expect(alone.stderr).toContain("add --csv");
});
