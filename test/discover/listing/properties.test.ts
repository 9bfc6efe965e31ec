import fc from "fast-check";
import { expect, test } from "vitest";
import { listTable } from "../../../src/discover/listing/list-table.ts";
import { listObjects } from "../../../src/storage/scan/list-objects.ts";
import { memoryStore } from "../../storage/memory-store.ts";
import { date, filesOf, injected, integer, oneOf, projected, registered } from "./tables.ts";

const runs = { seed: 7, numRuns: 120 };
const byBytes = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));
const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();
const isData = (name) => !/(^|\/)[_.]|(^|\/)$/.test(name);

const letter = fc.constantFrom(..."0019aafz-.~ _=é\uffff\ue000😀\u{10FFFF}\u0001");
const word = fc.string({ unit: letter, minLength: 1, maxLength: 3 });
const key = fc.array(word, { minLength: 1, maxLength: 4 }).map((words) => words.join("/"));
const many = (item, maxLength) => fc.uniqueArray(item, { maxLength, size: "max" });

/** Short pages and uneven delays, so that ranges are cut and answered in many orders. */
const store = fc
  .record({ pageSize: fc.integer({ min: 1, max: 40 }), delays: fc.array(fc.nat(9), { minLength: 5 }) })
  .map(({ pageSize, delays }) => {
    let turn = 0;
    return { pageSize, jitter: () => delays[turn++ % delays.length] };
  });

test("a parallel listing equals a serial one, whatever the cuts", async () => {
  const property = fc.asyncProperty(many(key, 600), fc.array(key), store, async (keys, cuts, options) => {
    const paths = keys.map((one) => `s3://b/t/${one}`).sort(byBytes);
    const { context } = memoryStore([...paths, "s3://b/t", "s3://b/t-/a", "s3://b/t0"], options);
    expect((await listObjects("s3://b/t/", context)).map(({ path }) => path)).toEqual(paths);

    const table = registered({ p: "string" }, [["s3://b/t/", "x"]]);
    const snapshot = await listTable(table, context, { cuts: cuts.map((cut) => `s3://b/t/${cut}`) });
    expect(filesOf(snapshot).map(([path]) => path)).toEqual(paths.filter((path) => isData(path.slice(9))));
  });
  await fc.assert(property, runs);
});

test("registered partitions get what listing each location alone would give", async () => {
  const place = fc.tuple(fc.constantFrom("s3://b/t/", "s3://b/", "s3://c/"), key).map((parts) => parts.join(""));
  const shortened = fc.tuple(fc.nat(), fc.nat(3), fc.boolean());
  const property = fc.asyncProperty(many(place, 300), fc.array(shortened), store, async (paths, picks, options) => {
    fc.pre(paths.length > 0);
    const locations = picks.map(([index, up, slash]) => {
      const levels = paths[index % paths.length].split("/");
      return levels.slice(0, Math.max(levels.length - up, 3)).join("/") + (slash ? "/" : "");
    });
    const expected = locations.flatMap((location, id) => {
      const folder = location.replace(/\/?$/, "/");
      const below = paths.filter((path) => path.startsWith(folder) && isData(path.slice(folder.length)));
      return (below.length > 0 ? below : paths.filter((path) => path === location)).map((path) => [path, `${id}`]);
    });
    const table = registered(
      { p: "int" },
      locations.map((location, id) => [location, `${id}`]),
    );
    const { context } = memoryStore(paths, options);
    expect(sorted(filesOf(await listTable(table, context)))).toEqual(sorted(expected));
    const odd = locations.map((_, id) => `${id}`).filter((id) => id % 2);
    const some = await listTable(table, context, { only: [odd] });
    expect(sorted(filesOf(some))).toEqual(sorted(expected.filter(([, id]) => id % 2)));
  });
  await fc.assert(property, runs);
});

const steps = (from, to, step) => Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, n) => from + n * step);
const signed = (value, digits) =>
  value < 0 ? `-${`${-value}`.padStart(digits - 1, "0")}` : `${value}`.padStart(digits, "0");
const DAYS = {
  "yyyy/MM/dd": (day) => day.toISOString().slice(0, 10).replaceAll("-", "/"),
  "yyyy/M/d": (day) => `${day.getUTCFullYear()}/${day.getUTCMonth() + 1}/${day.getUTCDate()}`,
  "dd-MM-yy": (day) => day.toISOString().replace(/^..(..)-(..)-(..).*/, "$3-$2-$1"),
  "MM/dd": (day) => day.toISOString().slice(5, 10).replace("-", "/"),
};

/** A key's properties, its texts written out, and some texts that may or may not be among them. */
const projectedKey = fc.oneof(
  fc.tuple(fc.integer({ min: -15, max: 110 }), fc.nat(14), fc.nat(3), fc.nat(3)).map(([min, span, step, digits]) => ({
    properties: integer(`${min},${min + span}`, { interval: `${step + 1}`, digits: `${digits}`, column: "string" }),
    texts: steps(min, min + span, step + 1).map((value) => signed(value, digits)),
    near: steps(min - 12, min + span + 12, 1).flatMap((value) => [signed(value, digits), signed(value, 2)]),
  })),
  fc.tuple(many(word, 4), fc.array(word)).map(([values, near]) => {
    const texts = [...new Set([...values, "eu", "eu-w", "eu/x"])];
    return { properties: oneOf(texts.join()), texts, near };
  }),
  fc
    .tuple(fc.constantFrom(...Object.keys(DAYS)), fc.nat(40), fc.nat(14), fc.nat(2))
    .map(([format, from, span, step]) => {
      const print = (day) => DAYS[format](new Date(Date.UTC(2025, 8, 20 + day)));
      return {
        properties: date(format, `${print(from)},${print(from + span)}`, { interval: `${step + 1}` }),
        texts: steps(from, from + span, step + 1).map(print),
        near: steps(from - 12, from + span + 12, 1).map(print),
      };
    }),
);

const layout = fc.record({
  keys: fc.array(fc.tuple(projectedKey, fc.constantFrom("/", "/", "", "-", "/k=", "😀/")), {
    minLength: 1,
    maxLength: 3,
  }),
  withId: fc.boolean(),
  picks: fc.array(fc.tuple(fc.nat(), fc.nat(), fc.nat(), word, key), { maxLength: 150, size: "max" }),
});

test("a projection finds what writing out all its folders would", async () => {
  const property = fc.asyncProperty(layout, store, async ({ keys, withId, picks }, options) => {
    const folder = (id, texts) =>
      `s3://b/t/${withId ? `${id}/` : ""}${texts.map((text, k) => text + keys[k][1]).join("")}`.replace(/\/?$/, "/");
    const chosen = (pick) =>
      keys.map(([{ texts, near }]) => [...texts, ...texts, ...near]).map((all, k) => all[pick[k] % all.length]);
    const paths = [...new Set(picks.map((pick) => folder(pick[3], chosen(pick)) + pick[4]))];
    const product = keys.reduce(
      (rows, [{ texts }]) => rows.flatMap((row) => texts.map((text) => [...row, text])),
      [[]],
    );
    const expected = paths.flatMap((path) => {
      const id = path.split("/")[4];
      return product.flatMap((texts) => {
        const prefix = folder(id, texts);
        return path.startsWith(prefix) && isData(path.slice(prefix.length))
          ? [[path, ...texts, ...(withId ? [id] : [])]]
          : [];
      });
    });

    const own = Object.fromEntries(keys.map(([{ properties }], k) => [`k${k}`, properties]));
    const template = folder(
      "${id}",
      keys.map((_, k) => `\${k${k}}`),
    );
    const table = projected(withId ? { ...own, id: injected } : own, template);
    const { context } = memoryStore(paths, options);
    expect(sorted(filesOf(await listTable(table, context)))).toEqual(sorted(expected));
    // A partial listing jumps from its first request on.
    expect(sorted(filesOf(await listTable(table, context, { only: [] })))).toEqual(sorted(expected));
    const wanted = keys[0][0].texts.filter((_, index) => index % 2 === 0);
    const some = await listTable(table, context, { only: [wanted] });
    expect(sorted(filesOf(some))).toEqual(sorted(expected.filter(([, value]) => wanted.includes(value))));
  });
  await fc.assert(property, runs);
});

test("notes are the same however the listing was cut", async () => {
  const paths = steps(0, 2999, 1).flatMap((n) => [`s3://b/t/p=${n}/a`, `s3://b/t/p=${n}/_b`]);
  const table = projected({ p: integer("0,2999", { interval: "3" }) });
  const first = await listTable(table, memoryStore(paths).context);
  expect(first.notes).toMatchObject([
    { code: "unprojected-objects", count: 500, message: expect.stringContaining("at least 500") },
  ]);
  const property = fc.asyncProperty(fc.array(fc.constantFrom(...paths)), store, async (cuts, options) => {
    const { context } = memoryStore(paths, { ...options, pageSize: options.pageSize * 5 });
    expect(await listTable(table, context, { cuts })).toEqual(first);
  });
  await fc.assert(property, { ...runs, numRuns: 12 });
});
