import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { GlueTableCache } from "../../src/index.ts";
import { duckdb, scratch } from "../support/duckdb.ts";
import { projection } from "../support/glue-records.ts";
import { filesIn, makeLake, sorted } from "./lake.ts";

const SEED = Number(process.env.SEED ?? 20260314);
const VALUES = { p: ["a", "B", "7", "07"], n: [1, 2, 3, 10], d: ["2024-02-28", "2024-02-29", "2024-03-01"] };
const PROJECTED = projection({
  p: { type: "injected" },
  n: { type: "integer", range: "0,20" },
  d: { type: "date", format: "yyyy-MM-dd", range: "2024-02-01,2024-03-31" },
});

const pick = (...values) => fc.constantFrom(...values);
/** A template whose holes are arbitraries. */
const any = (parts, ...holes) => fc.tuple(...holes).map((values) => String.raw({ raw: parts }, ...values));

const tableOf = (name) =>
  fc.boolean().chain((projected) => {
    const values = Object.values(VALUES).map((list) => pick(...list, ...(projected ? [] : [null])));
    const partitions = fc.uniqueArray(fc.tuple(...values), { minLength: 2, maxLength: 8, selector: String });
    const keys = { p: "string", n: "int", d: "date" };
    return partitions.map((partitions) => ({
      name,
      keys,
      partitions,
      time: "d",
      ...(projected && { parameters: PROJECTED }),
    }));
  });

const p = pick(...VALUES.p.map((value) => `'${value}'`), "NULL");
const n = pick(...VALUES.n, 0, 2.5);
const d = pick(...VALUES.d.map((value) => `DATE '${value}'`));
const compare = pick("=", "=", "<>", "<", ">=", "IS DISTINCT FROM");

/** A condition on the tables with these qualifiers, such as `a.`. */
function conditionOn(...qualifiers) {
  const [t, other] = [pick(...qualifiers), pick(...qualifiers)];
  const test = fc.oneof(
    any`${t}p ${compare} ${p}`,
    any`${t}n ${compare} ${n}`,
    any`${t}d ${compare} ${d}`,
    any`${t}p ${pick("IN", "NOT IN")} (${p}, ${p})`,
    any`${t}${pick("p", "n", "v")} IS ${pick("NULL", "NOT NULL")}`,
    any`coalesce(${t}n, 2) BETWEEN ${n} AND ${n}`,
    any`TRY_CAST(${t}p AS INT) = ${pick(7, 1)}`,
    any`lower(${t}p) || ${t}n LIKE ${pick("'b%'", "'%1'")}`,
    any`${t}_partition_time + INTERVAL 1 DAY ${compare} ${d}`,
    any`day(${t}d) ${compare} ${other}n`,
    any`${t}id % 3 = ${n}`,
    any`${t}n + floor(random()) ${compare} ${n}`,
  );
  const combine = (part) =>
    fc.oneof(part, any`(${part}) AND (${part})`, any`(${part}) OR (${part})`, any`NOT (${part})`, part);
  return combine(combine(test));
}

const table = pick("glue.db.one", "glue.db.two");
const join = pick("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN");
const key = pick("p", "n", "id");
const single = any`SELECT id, p, n, d FROM ${table} WHERE ${conditionOn("")}`;
const both = conditionOn("a.", "b.");
const queries = fc.oneof(
  single,
  any`${single} ${pick("UNION", "UNION ALL", "EXCEPT")} ${single}`,
  any`WITH c AS (${single}) SELECT p, count(*) FROM c WHERE n ${compare} ${n} GROUP BY p`,
  any`SELECT a.id, b.id FROM ${table} a ${join} ${table} b ON a.n = b.n AND (${conditionOn("a.")}) AND (${conditionOn("b.")})`,
  any`SELECT a.id, b.id FROM ${table} a ${join} ${table} b ON a.p = b.${pick("p", "v")} WHERE ${both}`,
  any`SELECT a.id, b.id FROM ${table} a ${join} ${table} b USING (p, n, d, id, v, _partition_time) WHERE ${conditionOn("", "", "a.", "b.")}`,
  any`SELECT a.id, b.id, c.id FROM ${table} a ${join} ${table} b ON a.d = b.d
      ${join} ${table} c ON b.n = c.n AND (${both}) WHERE ${conditionOn("a.", "b.", "c.")}`,
  any`SELECT id FROM ${table} a ${pick("SEMI", "ANTI")} JOIN ${table} b ON a.d = b.d AND (${both}) WHERE ${conditionOn("a.")}`,
  any`SELECT id FROM ${table} WHERE n ${compare} (SELECT ${pick("min", "max")}(n) FROM ${table} WHERE ${conditionOn("")})`,
  any`SELECT id FROM ${table} WHERE p ${pick("", "NOT")} IN (SELECT ${pick("p", "v")} FROM ${table} WHERE ${conditionOn("")})`,
  any`SELECT id FROM ${table} a WHERE ${pick("", "NOT")} EXISTS (SELECT ${key} FROM ${table} b WHERE ${conditionOn("", "a.")})`,
);

test("rewritten queries give the rows of unpruned tables", async () => {
  const db = await duckdb();
  let pruned = 0;
  for (const [round, tables] of fc
    .sample(fc.tuple(tableOf("one"), tableOf("two")), { seed: SEED, numRuns: 4 })
    .entries()) {
    const lake = await makeLake(db, scratch(), tables);
    await db.run(`DETACH DATABASE IF EXISTS glue; ${lake.plain}`);
    const cache = new GlueTableCache({ glueJson: lake.glueJson });
    onTestFinished(() => cache.close());
    const sameRows = async (query, cold) => {
      if (cold) cache.clearCache();
      const script = await cache.convertGlueTableQuery(query);
      expect(sorted(await db.rows(script))).toEqual(sorted(await db.rows(query)));
      const whole = tables.map(
        ({ name, partitions }) => (query.split(`glue.db.${name}`).length - 1) * partitions.length,
      );
      if ((await filesIn(script)).length < whole[0] + whole[1]) pruned++;
    };
    await fc.assert(fc.asyncProperty(queries, fc.boolean(), sameRows), { seed: SEED + round, numRuns: 40 });
  }
  expect(pruned).toBeGreaterThan(60);
});

test("a cold query on the partition time finds every hour that it selects, in any time zone", async () => {
  const db = await duckdb();
  const hours = ["2023-01-01 00", "2023-12-31 23", "2024-01-01 00", "2024-02-29 12", "2024-03-10 02", "2024-12-31 23"];
  const ranges = { year: "2000,2100", month: "1,12", day: "1,31", hour: "0,23" };
  const mapKeys = (describe) =>
    Object.fromEntries(Object.entries(ranges).map(([key, range]) => [key, describe(range)]));
  const lake = await makeLake(db, scratch(), [
    {
      name: "t",
      keys: mapKeys(() => "int"),
      partitions: hours.map((hour) => hour.split(/\D/).map(Number)),
      parameters: projection(mapKeys((range) => ({ type: "integer", range }))),
      time: "make_timestamp(year, month, day, hour, 0, 0)",
    },
  ]);
  await db.run(`${lake.plain}; SET TimeZone = 'America/New_York'`);
  const cache = new GlueTableCache({ glueJson: lake.glueJson, timeZone: "America/New_York" });
  onTestFinished(() => cache.close());

  const time = pick("_partition_time", "_partition_time::DATE");
  const instant = any`${pick("TIMESTAMP", "TIMESTAMPTZ")} '${pick(...hours)}:00:00' + INTERVAL (${pick(0, 0, 1, -1, -24)}) HOUR`;
  const near = instant.chain((at) =>
    fc.oneof(
      any`${time} = ${pick(at)}`,
      any`${time} BETWEEN ${pick(at)} AND ${pick(at)} + INTERVAL 2 DAY`,
      any`${pick(at)} >= ${time} AND ${time} > ${pick(at)} - INTERVAL 1 DAY`,
    ),
  );
  const sameRows = async (where) => {
    const query = `SELECT id FROM glue.db.t WHERE ${where}`;
    expect(sorted(await db.rows(await cache.convertGlueTableQuery(query)))).toEqual(sorted(await db.rows(query)));
  };
  const conditions = fc.oneof(near, near, any`${near} AND hour < 13`);
  await fc.assert(fc.asyncProperty(conditions, sameRows), { seed: SEED, numRuns: 20 });
});
