import { describe, expect, test } from "vitest";
import { listTable } from "../../../src/discover/listing/list-table.ts";
import { memoryStore, NOW } from "../../storage/memory-store.ts";
import { date, filesOf, injected, integer, oneOf, projected, registered, unpartitioned } from "./tables.ts";

const list = (table, objects, options = {}) => listTable(table, memoryStore(objects).context, options);
const inT = (...keys) => keys.map((key) => `s3://b/t/${key}`);
const notesOf = ({ notes }) => Object.fromEntries(notes.map(({ code, message }) => [code, message]));
/** `[key below s3://b/t/, ...values]` for each file read. */
const read = async (table, ...keys) =>
  filesOf(await list(table, inT(...keys))).map(([path, ...values]) => [path.slice(9), ...values]);

describe("an unpartitioned table", () => {
  test("is a folder, with its sub-folders and without its neighbours", async () => {
    const snapshot = await list(unpartitioned(), [...inT("a", "k=v/b"), "s3://b/t_old/c", "s3://b/t"]);
    expect(filesOf(snapshot)).toEqual([["s3://b/t/a"], ["s3://b/t/k=v/b"]]);
    expect(snapshot).toMatchObject({ timed: false, notes: [], buckets: [{ name: "b" }], listedAt: NOW });
  });

  test("leaves out what Athena hides, but only below the location", async () => {
    const keys = ["_SUCCESS", ".part-0.crc", "_temporary/0/a", "x/.y/a", "x/", "2015_$folder$", "", "data"];
    expect(await read(unpartitioned(), ...keys)).toEqual([["data"]]);
    expect(await read(unpartitioned({ location: "s3://b/t/_raw" }), "_raw/a")).toEqual([["_raw/a"]]);
  });

  test("counts archived objects, and reads restored ones where the table says so", async () => {
    const objects = [
      { path: "s3://b/t/a", archive: "frozen" },
      { path: "s3://b/t/b", archive: "restored" },
      "s3://b/t/c",
    ];
    const snapshot = await list(unpartitioned(), objects);
    expect(filesOf(snapshot)).toEqual([["s3://b/t/c"]]);
    expect(snapshot.notes).toMatchObject([{ code: "archived-objects", count: 2 }]);
    expect(filesOf(await list(unpartitioned({ readRestored: true }), objects))).toEqual([
      ["s3://b/t/b"],
      ["s3://b/t/c"],
    ]);
  });

  test("may name one file", async () => {
    expect(await read(unpartitioned({ location: "s3://b/t/a.csv" }), "a.csv", "a.csv.metadata")).toEqual([["a.csv"]]);
  });

  test.each([
    [[], "Nothing is stored under s3://b/t/"],
    [inT("_SUCCESS"), "Athena hides, such as s3://b/t/_SUCCESS"],
    [[{ path: "s3://b/t/a", size: 0 }], "1 object of zero bytes"],
    [[{ path: "s3://b/t/a", archive: "frozen" }], "GLACIER"],
  ])("with no files gets a cause: %j", async (objects, cause) => {
    const snapshot = await list(unpartitioned(), objects);
    expect(snapshot.partitions).toEqual([]);
    expect(notesOf(snapshot)["empty-table"]).toContain(cause);
  });
});

describe("registered partitions", () => {
  const table = (...partitions) => registered({ p: "string" }, partitions);

  test("are read where they lie, and unregistered folders are reported", async () => {
    const snapshot = await list(table(["s3://c/x", "x"]), ["s3://c/x/a", ...inT("p=y/a", "p=y/_SUCCESS")]);
    expect(filesOf(snapshot)).toEqual([["s3://c/x/a", "x"]]);
    expect(snapshot.buckets).toMatchObject([{ name: "c" }]);
    expect(notesOf(snapshot)["unregistered-objects"]).toMatch(/1 object, such as s3:\/\/b\/t\/p=y\/a,.*s3:\/\/c\/x\//);
  });

  test("that do not exist are the cause of an empty table", async () => {
    expect(notesOf(await list(table(), inT("p=y/a")))["empty-table"]).toContain("no registered partition");
  });

  test("take their values from the catalog, in the order of their type", async () => {
    const days = registered({ day: "int" }, [
      ["s3://b/t/a", "10"],
      ["s3://b/t/b", "__HIVE_DEFAULT_PARTITION__"],
      ["s3://b/t/day=7", "06"],
    ]);
    expect(await read(days, "a/f", "b/f", "day=7/f")).toEqual([
      ["day=7/f", "6"],
      ["a/f", "10"],
      ["b/f", null],
    ]);
  });

  test("at equal or nested locations each read the file", async () => {
    const nested = table(["s3://b/t/x", "1"], ["s3://b/t/x/", "2"], ["s3://b/t/x/y", "3"]);
    expect(await read(nested, "x/y/a")).toEqual([
      ["x/y/a", "1"],
      ["x/y/a", "2"],
      ["x/y/a", "3"],
    ]);
  });

  test("are listed one by one where a policy allows no wider prefix", async () => {
    const objects = inT("p=1/a", "p=2/a");
    const both = table(["s3://b/t/p=1", "1"], ["s3://b/t/p=2", "2"], ["s3://b/t/p=3", "3"]);
    const narrow = memoryStore(objects, { denies: (prefix) => !/p=\d\//.test(prefix) });
    expect(filesOf(await listTable(both, narrow.context))).toHaveLength(2);
    const closed = memoryStore(objects, { denies: (prefix) => !prefix.includes("p=1/") });
    await expect(listTable(both, closed.context)).rejects.toMatchObject({ code: "access-denied" });
  });

  test("with a wrong value or too few fail the table", async () => {
    const wrong = registered({ day: "int" }, [["s3://b/t/a", "abc"]]);
    await expect(list(wrong, [])).rejects.toThrow(/s3:\/\/b\/t\/a.*"abc" does not fit the type int/);
    await expect(list(table(["s3://b/t/a"]), [])).rejects.toThrow("0 values for 1 keys");
  });
});

describe("a projection", () => {
  const slashed = (more = {}) => projected({ day: date("yyyy/MM/dd", "2026/01/01,NOW", more) }, "s3://b/t/${day}");

  test("at a bucket's root reads only its own prefixes", async () => {
    const table = projected({ year: integer("2024,2025") }, undefined, { location: "s3://b" });
    expect(filesOf(await list(table, ["s3://b/athena-results/q.csv", "s3://b/year=2024/a"]))).toEqual([
      ["s3://b/year=2024/a", "2024"],
    ]);
  });

  test("gives a date key the date, and a string key the text", async () => {
    expect(await read(slashed({ column: "date" }), "2026/03/14/a")).toEqual([["2026/03/14/a", "2026-03-14"]]);
    expect(await read(slashed(), "2026/03/14/a", "2026/03/15/a", "2026/02/30/a")).toEqual([
      ["2026/03/14/a", "2026/03/14"],
    ]);
  });

  test.each([{ "interval.unit": "MONTHS" }, {}, { "interval.unit": "DAYS" }])(
    "reads each month once: %j",
    async (unit) => {
      const table = projected({ m: date("yyyy-MM", "2026-01,NOW", unit) });
      expect((await read(table, "m=2026-01/a", "m=2026-03/a", "m=2026-04/a")).map(([, month]) => month)).toEqual([
        "2026-01",
        "2026-03",
      ]);
    },
  );

  test("keeps a template's case, and splits an enum at commas alone", async () => {
    const table = projected({ r: oneOf("eu,us, ap") }, "s3a://b/t//AWSLogs/Trail/${r}");
    const keys = [
      "AWSLogs/Trail/ ap/a",
      "AWSLogs/Trail/eu/a",
      "AWSLogs/Trail/ap/a",
      "awslogs/trail/us/a",
      "AWSLogs/Trail/eu2/a",
    ];
    expect((await read(table, ...keys)).map(([, region]) => region)).toEqual([" ap", "eu"]);
  });

  test.each(["2026/9/6/a", "aws-service=vpcflowlogs/2026/03/01/a"])(
    "shows %s beside an expected prefix",
    async (key) => {
      const { "empty-table": cause, "unprojected-objects": note } = notesOf(await list(slashed(), inT(key)));
      expect(note).toMatch(new RegExp(`such as s3://b/t/${key}, .* s3://b/t/2026/01/01/`));
      expect(cause).toContain(note);
    },
  );

  test("whose range has not begun says so", async () => {
    const snapshot = await list(slashed({ range: "2027/01/01,NOW" }), inT("2027/01/01/a"));
    expect(notesOf(snapshot)["empty-table"]).toContain("projection.day.range (2027/01/01,NOW) ends before it starts");
  });

  test("finds injected values as Hive writes them", async () => {
    const keys = ["day=2026-03-14 00%3A00%3A00/a", "day=NULL/a", "day=a+b/a", "day=__HIVE_DEFAULT_PARTITION__/a"];
    expect((await read(projected({ day: injected }), ...keys, "birthday=1/a", "day=x")).map(([, day]) => day)).toEqual([
      "2026-03-14 00:00:00",
      "NULL",
      "a+b",
      null,
    ]);
  });

  test("takes an id that starts with _ for a value, but not a writer's work folder", async () => {
    const table = projected({ id: injected }, "s3://b/t/${id}/");
    expect(await read(table, "_Xy9/a", "_temporary/0/a", "a%3A/a")).toEqual([
      ["_Xy9/a", "_Xy9"],
      ["a%3A/a", "a%3A"],
    ]);
  });

  test("escapes values where it has no template", async () => {
    const table = projected({ day: date("yyyy/MM/dd", "2026/01/01,NOW"), r: oneOf("a:b") });
    expect((await read(table, "day=2026%2F01%2F02/r=a%3Ab/f"))[0].slice(1)).toEqual(["2026/01/02", "a:b"]);
  });

  test("wants one value wherever a placeholder repeats", async () => {
    const table = projected({ n: integer("1,20") }, "s3://b/t/${n}/x-${n}");
    expect(await read(table, "1/x-1/a", "1/x-10/a", "2/x-1/a")).toEqual([["1/x-1/a", "1"]]);
  });

  test("may put keys in the bucket's name", async () => {
    const table = projected({ r: oneOf("eu,us"), n: integer("1,2") }, "s3://logs-${r}/t/${n}/");
    const snapshot = await list(table, ["s3://logs-eu/t/1/a", "s3://logs-us/t/2/a", "s3://logs-ap/t/1/a"]);
    expect(filesOf(snapshot)).toEqual([
      ["s3://logs-eu/t/1/a", "eu", "1"],
      ["s3://logs-us/t/2/a", "us", "2"],
    ]);
    expect(snapshot.buckets.map(({ name }) => name)).toEqual(["logs-eu", "logs-us"]);
  });

  test.each(["s3://b/t/${a}-${b}", "s3://b/t/${a}${b}", "s3://${a}/t/${b}"])(
    "refuses to guess in %s",
    async (template) => {
      const listing = list(projected({ a: injected, b: injected }, template), inT("x-y-z/f"));
      await expect(listing).rejects.toMatchObject({ name: "UnsupportedError" });
    },
  );
});

describe("a refresh", () => {
  const since = Date.UTC(2026, 2, 11);
  const months = ["2026-01-01", "2026-02-01", "2026-03-01"];
  const objects = (name, days = months) => days.map((day) => `s3://b/t/dt=${day}/${name}`);
  const names = (snapshot) => filesOf(snapshot).map(([path]) => path.slice(12));
  const atDays = (days) =>
    registered(
      { dt: "date" },
      days.map((day) => [`s3://b/t/dt=${day}`, day]),
    );

  test.each([atDays(months), projected({ dt: date("yyyy-MM-dd", "2026-01-01,NOW") })])(
    "lists the partition that was open at its start, and keeps the older ones",
    async (table) => {
      const previous = await list(table, objects("old"));
      const snapshot = await list(table, objects("new"), { refresh: { since, previous } });
      expect(names(snapshot)).toEqual(["2026-01-01/old", "2026-02-01/old", "2026-03-01/new"]);
      expect(notesOf(snapshot)).toEqual({
        "kept-partitions": expect.stringMatching(/2026-03-01 00:00:00 UTC.* 2 others/),
      });
    },
  );

  test("drops what the table no longer has", async () => {
    const previous = await list(atDays(months), objects("a"));
    expect(names(await list(atDays(months.slice(1)), objects("a"), { refresh: { since, previous } }))).toHaveLength(2);

    const window = projected({ dt: date("yyyy-MM-dd", "NOW-72DAYS,NOW") });
    const { context } = memoryStore(objects("a"));
    const earlier = await listTable(window, context);
    const later = await listTable(
      window,
      { ...context, now: NOW + 86_400_000 },
      { refresh: { since, previous: earlier } },
    );
    expect([names(earlier).length, names(later).length]).toEqual([3, 2]);
  });

  test("lists an old partition that was moved, and one whose values are no time", async () => {
    const at = (january) =>
      registered({ dt: "date" }, [
        [january, months[0]],
        [`s3://b/t/dt=${months[1]}/old`, months[1]],
        [`s3://b/t/dt=${months[2]}`, months[2]],
        ["s3://b/t/dt=none", "__HIVE_DEFAULT_PARTITION__"],
      ]);
    const previous = await list(at(`s3://b/t/dt=${months[0]}`), objects("old", [...months, "none"]));
    const now = objects("new", [...months, "none", "compacted"]);
    const snapshot = await list(at("s3://b/t/dt=compacted"), now, { refresh: { since, previous } });
    expect(names(snapshot)).toEqual(["compacted/new", "2026-02-01/old", "2026-03-01/new", "none/new"]);
  });

  test("lists everything where the definition has changed", async () => {
    const previous = await list(atDays(months), objects("old"));
    const table = projected({ dt: date("yyyy-MM-dd", "2026-01-01,NOW") });
    const snapshot = await list(table, objects("new"), { refresh: { since, previous } });
    expect([names(snapshot)[0], snapshot.notes]).toEqual(["2026-01-01/new", []]);
  });
});
