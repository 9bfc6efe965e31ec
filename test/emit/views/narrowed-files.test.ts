// A large table's macro drops paths before DuckDB's own filters see them.
import { join } from "node:path";
import { expect, test } from "vitest";
import { FILES_WORTH_A_COPY } from "../../../src/emit/views/table-macro.ts";
import { scratch } from "../../support/duckdb.ts";
import { ENGINES, engine } from "../../support/engines.ts";
import { fillWithOneRow, partitionOf, snapshotOf, tableOf, writeCatalog } from "../tables.ts";

const HOUR = 3_600_000;
const START = Date.UTC(2026, 0, 1);

test.each([
  ["keys in the path", (hour, tag) => `${new Date(START + hour * HOUR).toISOString().slice(0, 13)}/${tag}/`],
  ["unrelated folders", (hour, tag) => `${(hour * 7919 + tag.length * 104_729).toString(36)}/`],
  ["glob characters", (hour, tag) => `[x]/${String(hour).padStart(3, "0")}/${tag}/`],
])("a large table's macro selects the right files, with %s", async (_, folderOf) => {
  const root = scratch();
  const partitions = Array.from({ length: 80 }, (_, at) => {
    const [hour, tag] = [at >> 1, at % 2 ? "$given" : "it's"];
    return partitionOf([String(hour), tag], join(root, folderOf(hour, tag)), ["a", "b"], START + hour * HOUR);
  });
  await fillWithOneRow(root, partitions);
  // One partition, which no call selects, makes the table large.
  const names = Array.from({ length: FILES_WORTH_A_COPY }, (_, at) => String(at));
  const bulk = partitionOf(["-1", "bulk"], `${root}/absent/`, names, START - HOUR);
  const table = tableOf({ keys: { n: "int", tag: "string" }, timed: true, partitions: [bulk, ...partitions] });
  const path = await writeCatalog(join(root, "c.duckdb"), snapshotOf(table));

  for (const version of ENGINES) {
    const db = await engine(version, { path, readOnly: true });
    const select = async (call) =>
      (
        await db.rows(
          `SELECT n || ' ' || tag || ' ' || count(*) AS found FROM db.t(${call}) GROUP BY n, tag ORDER BY n, tag`,
        )
      ).map(({ found }) => found);
    expect(await select("n := 7"), version).toEqual(["7 $given 2", "7 it's 2"]);
    expect(await select("n := [0, 39, 99], tag := 'it''s'"), version).toEqual(["0 it's 2", "39 it's 2"]);
    expect(await select("latest := 2, tag := '$given'"), version).toEqual(["38 $given 2", "39 $given 2"]);
    expect(await select("since := '2026-01-01 03:00', until := '2026-01-01 04:00', n := 3"), version).toHaveLength(2);
    expect(await select("_partition_time := '2026-01-01 05:00', n := 5.5"), version).toEqual([]);
    await db.close();
  }
});
