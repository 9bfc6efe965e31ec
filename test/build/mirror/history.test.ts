// Whatever happens to a table and to its builds, a mirrored catalog ends with the rows of an unmirrored one.
import { existsSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { planCopies } from "../../../src/build/mirror/plan.ts";
import { spawnCli } from "../../support/cli.ts";
import { EVENTS, lines, localEvents, s3Events } from "./lake.ts";

const DAYS = ["2026-03-01", "2026-03-02", "2026-03-03"];
const SCHEMAS = [EVENTS.columns, { id: "bigint", extra: "double" }, { note: "string", id: "string", absent: "int" }];

const file = { day: fc.constantFrom(...DAYS), name: fc.constantFrom("a.json", "b.json") };
/** The sizes that listings claim make small copies, large ones and merges. */
const write = fc.record({
  ...file,
  ids: fc.array(fc.nat(99), { minLength: 1, maxLength: 3 }),
  size: fc.constantFrom(50, 3e6, 40e6),
});
const round = fc.record({
  writes: fc.array(write, { maxLength: 3 }),
  removals: fc.array(fc.record(file), { maxLength: 2 }),
  columns: fc.option(fc.constantFrom(...SCHEMAS), { freq: 2 }),
  /** A build is first stopped at this step: a file that it has fetched, or a statement that it is about to run. */
  stopAt: fc.option(fc.nat(12), { freq: 2 }),
});

test("through appends, overwrites, deletes, schema changes and interruptions", { timeout: 300_000 }, async () => {
  const history = fc.asyncProperty(fc.array(round, { minLength: 5, maxLength: 5 }), async (rounds) => {
    // DuckDB has no httpfs here, so the unmirrored catalog reads a twin of the table on disk.
    const [mirrored, plain] = [await s3Events(), await localEvents()];
    for (const lake of [mirrored, plain]) lake.write(DAYS[0], "first.json", lines(0));
    for (const { writes, removals, columns, stopAt } of rounds) {
      for (const { day, name } of removals.filter(({ day, name }) => existsSync(plain.pathOf(day, name)))) {
        for (const lake of [mirrored, plain]) lake.remove(day, name);
      }
      for (const { day, name, ids, size } of writes) {
        for (const lake of [mirrored, plain]) lake.write(day, name, lines(...ids), { size });
      }
      if (columns) {
        mirrored.define({ columns });
        plain.define("db.events", { ...EVENTS, columns });
      }
      if (stopAt !== null) {
        const stop = new AbortController();
        let steps = 0;
        const onProgress = ({ kind }) => ["mirror", "statement"].includes(kind) && steps++ === stopAt && stop.abort();
        await mirrored
          .build({ signal: stop.signal, onProgress })
          .catch((error) => expect(error).toBe(stop.signal.reason));
      }
      expect((await mirrored.build()).problems).toEqual([]);
      await plain.build({ mirror: [] });
      const query = `SELECT * REPLACE (split_part("$path", 'events/', 2) AS "$path") FROM db.events() ORDER BY ALL`;
      expect(await mirrored.rows(query)).toEqual(await plain.rows(query));
    }
    const { tables } = await mirrored.build();
    expect(mirrored.copies()).toHaveLength(tables[0].mirror.copies);
  });
  await fc.assert(history, { seed: 17, numRuns: Number(process.env.PROPERTY_RUNS ?? 2), endOnFailure: true });
});

test("a build that is killed leaves the catalog as it was, and the next one resumes", async () => {
  const lake = await s3Events();
  lake.write(DAYS[0], "0.json", lines(0), { size: 70e6 });
  await lake.build();
  for (const id of [1, 2]) lake.write(DAYS[id], `${id}.json`, lines(id), { size: 70e6 });
  const undo = lake.aws.fail(({ key }) => key?.endsWith("2.json"), "stall");
  const args = ["build", "--out", lake.out, "--mirror", "db", "--no-cache", "--settle", "0"];
  const child = spawnCli(args, { env: lake.aws.env });
  const finishedCopies = () => lake.copies().filter((path) => existsSync(path.replace(/parquet$/, "json"))).length;
  await expect.poll(finishedCopies, { timeout: 60_000 }).toBe(2);
  child.kill("SIGKILL");
  await child.finished;
  expect(await lake.ids()).toEqual([0]);

  undo();
  lake.fetched();
  await lake.build();
  expect([lake.fetched(), await lake.ids()]).toEqual([["2.json"], [0, 1, 2]]);
});

test("a table that grows hour by hour keeps few copies, and each file's rows are rewritten only a few times", () => {
  const [hours, sources] = [1000, []];
  let [stored, written] = [[], 0];
  for (let hour = 0; hour < hours; hour++) {
    sources.push({ id: String(hour), file: { size: 1e6 } });
    const { copies } = planCopies(sources, stored);
    for (const copy of copies) if (!copy.kept) written += copy.sources.length;
    stored = copies.map(
      ({ kept, sources: own }) => kept ?? { name: `${hour}`, size: 0, sources: own.map(({ id }) => id) },
    );
  }
  expect(stored.flatMap((copy) => copy.sources)).toEqual(sources.map(({ id }) => id));
  expect(stored.length).toBeLessThan(hours / 30);
  expect(written).toBeLessThan(hours * 8);
});
