// For each way of spelling time, files that come after a fresh build must read just as a later snapshot reads them.
import { expect, test } from "vitest";
import { duckdb } from "../../support/duckdb.ts";
import { projection, tableRecord } from "../../support/glue-records.ts";
import { at, DAY, HOUR, localLake } from "./lake.ts";

const BUILT = Date.UTC(2024, 1, 29, 0, 10);
const integer = (range, digits = 2) => ["int", { type: "integer", range, digits }];
const date = (type, format, from, more = {}) => [type, { type: "date", format, range: `${from},NOW`, ...more }];
const every = (interval, unit) => ({ interval, "interval.unit": unit });

/** Each has its keys, its template, and the folder for a year, month, day, hour and minute. */
const LAYOUTS = {
  "a key for each part": [
    { y: integer("2020,2030"), m: integer("1,12"), d: integer("1,31"), h: integer("0,23"), min: integer("0,59") },
    "${y}/${m}/${d}/${h}-${min}",
    ([y, m, d, h, min]) => `${y}/${m}/${d}/${h}-${min}`,
  ],
  "an hour before its date": [
    { hour: integer("0,23"), dt: date("date", "yyyy-MM-dd", "2020-01-01") },
    "${hour}/${dt}",
    ([y, m, d, h]) => `${h}/${y}-${m}-${d}`,
  ],
  "a day that does not sort": [
    { dt: date("date", "dd-MM-yyyy", "01-01-2020") },
    "${dt}",
    ([y, m, d]) => `${d}-${m}-${y}`,
  ],
  "a number": [{ dt: date("int", "yyyyMMdd", "20200101") }, "x${dt}", ([y, m, d]) => `x${y}${m}${d}`],
  months: [{ dt: date("string", "yyyy-MM", "2020-01") }, "${dt}", ([y, m]) => `${y}-${m}`],
  "every sixth hour": [
    { ts: date("timestamp", "yyyy-MM-dd'T'HH", "2020-01-01T00", every(6, "HOURS")) },
    "${ts}",
    ([y, m, d, h]) => `${y}-${m}-${d}T${h}`,
  ],
  "a range that moves": [
    { dt: date("string", "yyyy/MM/dd", "NOW-1YEAR"), kind: ["string", { type: "enum", values: "a,bb" }] },
    "${dt}/${kind}",
    ([y, m, d, h]) => `${y}/${m}/${d}/${h < 12 ? "a" : "bb"}`,
  ],
};

test.each(Object.entries(LAYOUTS))("%s", async (_, [keys, template, folderOf]) => {
  const lake = await localLake("json");
  const part = (index) => Object.fromEntries(Object.entries(keys).map(([key, both]) => [key, both[index]]));
  const parameters = projection(part(1), lake.location + template);
  const table = tableRecord({ name: "t", location: lake.location, format: "json", keys: part(0), parameters });
  let id = 0;
  async function fill(from, to) {
    for (let time = from; time < to; time += 3 * HOUR) {
      await lake.put(`${folderOf(new Date(time).toISOString().split(/\D/))}/${id}`, id++);
    }
  }
  async function rows() {
    const db = await duckdb({ path: lake.out, readOnly: true });
    return db.rows("FROM db.t ORDER BY id").finally(db.close);
  }

  await fill(BUILT - 4 * DAY, BUILT);
  await at(BUILT, () => lake.build(table, { fresh: DAY }));
  const before = await rows();
  await fill(BUILT - DAY, BUILT + 2 * DAY);
  const fresh = await rows();
  await at(BUILT + 2 * DAY, () => lake.build(table, { settle: 0 }));
  expect(fresh).toEqual(await rows());
  expect(fresh.length).toBeGreaterThanOrEqual(before.length + 12);
});
