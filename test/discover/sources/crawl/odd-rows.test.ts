import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ENGINES, engine } from "../../../support/engines.ts";
import { crawl } from "./lake.ts";

const ROWS = "item,amount\na,100\nb,20\n";

test.each(ENGINES)("a row of totals is never summed on DuckDB %s", async (version) => {
  const files = {
    plain: `${ROWS}Total,120\n`,
    grand: `${ROWS}\nGRAND TOTAL:,120`,
    second_cell: "id,item,amount\n1,a,100\n2,b,20\n,Total,120\n",
    among_ids: "id,amount\n1,100\n2,20\nTotal,120\n",
    commas: "item;amount\na;99,5\nb;20,5\nTotal;120\n",
    loose: `${ROWS} \nTotal,120\r\n`,
  };
  const all = Object.entries({ ...files, late: ROWS }).map(([name, rows]) => [`${name}/a.csv`, rows]);
  const lake = await crawl(Object.fromEntries(all), {}, await engine(version));
  const sum = (name) => lake.db.rows(`SELECT sum(amount)::INT AS sum, count(*)::INT AS n FROM lake.${name}`);
  for (const name of Object.keys(files)) expect(await sum(name), name).toEqual([{ sum: 120, n: 2 }]);
  expect(await lake.columns("among_ids")).toBe("id BIGINT, amount BIGINT");
  expect(lake.notes("plain")["totals-row"]).toContain("left out");

  appendFileSync(join(lake.root, "late/a.csv"), "Total,120\n");
  await expect(sum("late")).rejects.toThrow('late/a.csv: the row "Total,120" seems to hold totals');
});

test("Total is data where it stands among other values, and a row that may be either fails the table", async () => {
  const lake = await crawl({
    "firms/1.csv": "firm,n\nBP,1\nTotal,7\nShell,2\n",
    "firms/2.csv": "firm,n\nBP,1\n",
    "wrong_sum/a.csv": `${ROWS}Total,7\n`,
    "subtotals/a.csv": `${ROWS}Subtotal,120\nc,1\nSubtotal,1\n`,
  });
  appendFileSync(join(lake.root, "firms/2.csv"), "Total,3\n");
  expect(await lake.db.rows("SELECT sum(n)::INT AS n FROM lake.firms WHERE firm = 'Total'")).toEqual([{ n: 10 }]);
  expect(lake.problems).toMatchObject([
    { table: "subtotals", message: expect.stringContaining('line 4, a row that starts with "Subtotal"') },
    { table: "wrong_sum", message: expect.stringContaining('line 4, a row that starts with "Total"') },
  ]);
});

test.each(ENGINES)("a wholly renamed header is no row on DuckDB %s", async (version) => {
  const lake = await crawl(
    {
      "t/a.csv": "id,name,total\n1,x,NA\n2,y,3\n",
      "u/a.csv": "code,city\nde,Bonn\n",
      "u/b.csv": "code,city\nfr,Lyon\n",
    },
    {},
    await engine(version),
  );
  expect(await lake.db.rows("SELECT code FROM lake.u WHERE city = 'Bonn'")).toEqual([{ code: "de" }]);
  writeFileSync(join(lake.root, "u/b.csv"), "iso,town\nfr,Lyon\n");
  await expect(lake.db.rows("SELECT count(*) FROM lake.u")).rejects.toThrow("b.csv has the header of another layout");
  writeFileSync(join(lake.root, "t/a.csv"), "a,b,c\n1,x,2\n");
  for (const selected of ["count(*)", "name"]) {
    await expect(lake.db.rows(`SELECT ${selected} FROM lake.t`)).rejects.toThrow(
      /a.csv: the row "a,b,c" .* new header/,
    );
  }
});

test.each(ENGINES)("nor is it in a partitioned table, which still prunes, on DuckDB %s", async (version) => {
  const days = ["2026-03-13", "2026-03-14", "2026-03-15"];
  const files = Object.fromEntries(days.map((day) => [`t/day=${day}/a.csv`, "code,city\nde,Bonn\n"]));
  const lake = await crawl(files, { partitionTime: true }, await engine(version));
  writeFileSync(join(lake.root, "t/day=2026-03-15/a.csv"), "iso,town\nfr,Lyon\n");
  for (const from of [
    "lake.t WHERE day < '2026-03-15'",
    "lake.t WHERE _partition_time < '2026-03-15' AND code = 'de'",
    "lake.t(day := ['2026-03-13', '2026-03-14'])",
  ]) {
    expect(await lake.db.rows(`SELECT city FROM ${from}`), from).toEqual([{ city: "Bonn" }, { city: "Bonn" }]);
  }
  for (const query of ["SELECT count(*) FROM lake.t", "FROM lake.t WHERE day = '2026-03-15' LIMIT 1"]) {
    await expect(lake.db.rows(query), query).rejects.toThrow("15/a.csv has the header of another layout");
  }
});

test.each([
  ["years", "country,2023,2024\nde,1,2\n", "country,2025,2026"],
  ["years and a word", "country,2023,sum\nde,1,2\n", "land,2025,Summe"],
  ["no name for the index", ",code,city\n0,de,Bonn\n", ",iso,town"],
  ["a sign for a name", "id,code,city\n0,de,Bonn\n", "#,iso,town"],
])("nor is it with %s", async (_, contents, header) => {
  const lake = await crawl({ "t/a.csv": contents });
  expect(await lake.rows("t")).toHaveLength(1);
  writeFileSync(join(lake.root, "t/a.csv"), contents.replace(/.*/, header));
  await expect(lake.db.rows("SELECT count(*) FROM lake.t")).rejects.toThrow(/a\.csv.* header/);
});

const ODD_HEADERS = {
  quotes: ['"size ("")",weight', "weight,size", "1,2\n"],
  only_odd_names: ['"a""b",c\\d', 'c\\d,"a""b"', "x,y\n"],
  line_break: ['Title\n"net\nweight",size', 'Title\nsize,"net\nweight"', "1,2\n"],
  line_break_crlf: ['"net\r\nweight",size\r', 'size,"net\r\nweight"\r', "1,2\r\n"],
  field_short: ["id,size,weight", "id,weight,size", "1,2,3,\n"],
  one_name: [",size", "size,", "1,2\n"],
  names_in_a_row: ["from,to,n", "to,from,n", "to,from,3\n"],
};

test.each(ENGINES)("nor is an unusual header whose columns have moved, on DuckDB %s", async (version) => {
  const cases = Object.entries(ODD_HEADERS);
  const files = cases.map(([name, [header, , rows]]) => [`${name}/a.csv`, `${header}\n${rows}${rows}`]);
  const lake = await crawl(Object.fromEntries(files), {}, await engine(version));
  for (const [name, [, moved, rows]] of cases) {
    const count = () => lake.db.rows(`SELECT count(*)::INT AS n FROM lake.${name}`);
    expect(await count(), name).toEqual([{ n: 2 }]);
    writeFileSync(join(lake.root, name, "a.csv"), `${moved}\n${rows}`);
    await expect(count(), name).rejects.toThrow(/a\.csv.* header/s);
  }
});

test("a row that spells the header in another case is data, and a row of units is reported", async () => {
  const lake = await crawl({
    "words/a.csv": "Name,Type\nid,number\nname,type\n",
    "units/a.csv": "item,weight\n,kg\na,1\nb,2\n",
    "gap/a.csv": "item,weight\na,NA\nb,1\nc,2\n",
  });
  expect(await lake.rows("words")).toHaveLength(2);
  expect(lake.notes("units")["units-row"]).toContain("units or a second header on line 2");
  expect(lake.notes("gap")).not.toHaveProperty("units-row");
});

test.each(ENGINES)("a JSON number is exact or an error on DuckDB %s", async (version) => {
  const long = "12345678901234567.89";
  const lake = await crawl(
    {
      "sampled/a.json": `{"s":"a \\": ${long}","v":${long},"o":{"l":[1.5, -${long}e2]},"d":1.2345678901234567E10}`,
      "late/a.json": '{"v":0.5,"l":[0.0012345678901234567]}\n',
    },
    {},
    await engine(version),
  );
  expect(await lake.rows("sampled")).toEqual([
    [`a ": ${long}`, long, { l: ["1.5", `-${long}e2`] }, 12345678901.234568],
  ]);
  expect(lake.notes("sampled")["kept-as-text"]).toContain(long);
  expect(await lake.rows("late")).toEqual([[0.5, [0.0012345678901234567]]]);
  appendFileSync(join(lake.root, "late/a.json"), `{"v": ${long}}\n`);
  await expect(lake.rows("late")).rejects.toThrow(`v holds "${long}"`);
});
