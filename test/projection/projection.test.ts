import { DateTimeFormatter, LocalDateTime, ZoneOffset } from "@js-joda/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { datePattern } from "../../src/projection/date-pattern.ts";
import { expectedPrefixes, keyDomain, templateOf } from "../../src/projection/projection.ts";
import { date, injected, integer, oneOf, projected } from "../discover/listing/tables.ts";
import { NOW } from "../storage/memory-store.ts";

const valuesOf = (key, limit = 100) => keyDomain(projected({ k: key }).definition, 0, NOW, limit);
const every = (interval, unit) => ({ interval: `${interval}`, "interval.unit": unit });

test.each([
  "yyyy/MM/dd/HH",
  "uuuu-M-d'T'H:m:s.SSS",
  "yyMMddkk",
  "'year='yyyy'/it''s 'MM''",
  "yyyy-DDD-D hh K",
  "y[-MM]",
])("%s prints as js-joda prints it", (format) => {
  const [ours, theirs] = [datePattern(format), DateTimeFormatter.ofPattern(format)];
  const property = fc.property(fc.integer({ min: Date.UTC(2000, 0), max: Date.UTC(2099, 0) }), (time) => {
    const local = LocalDateTime.ofEpochSecond(Math.floor(time / 1000), (time % 1000) * 1e6, ZoneOffset.UTC);
    const text = ours.print(time);
    expect(text).toBe(theirs.format(local));
    if (ours.exact) expect(ours.print(ours.parse(text))).toBe(text);
  });
  fc.assert(property, { seed: 7 });
});

test.each([
  ["YYYY-'W'ww", "2024-12-29", "2025-W01"],
  ["YYYY-'W'ww", "2020-12-27", "2021-W01"],
  ["dd-MMM-yyyy EEE", "2024-12-29", "29-Dec-2024 Sun"],
  ["yyyy MMMM d, EEEE h a", "2024-02-29", "2024 February 29, Thursday 12 AM"],
  ["yyyy'Q'Q", "2024-10-01", "2024Q4"],
  ["yyyy-MM-DD", "2024-12-29", "2024-12-364"],
])("%s writes %s as %s and reads it back", (format, day, text) => {
  expect(datePattern(format).print(Date.parse(day))).toBe(text);
  expect(datePattern(format).parse(text)).toBe(Date.parse(day));
});

test.each([
  [date("yyyy-MM-dd", " NOW - 2 DAYS , NOW+1DAY"), "2026-03-12 2026-03-13 2026-03-14 2026-03-15"],
  [date("yyyyMMddHH", "2026031401,NOW+4HOURS", every(6, "hours")), "2026031401 2026031407 2026031413"],
  [date("yyyy-MM-dd", "2024-01-31,2024-04-30", every(1, "MONTHS")), "2024-01-31 2024-02-29 2024-03-29 2024-04-29"],
  [date("yyyy-MM-dd", "NOW-2WEEKS,NOW", every(1, "WEEKS")), "2026-02-28 2026-03-07 2026-03-14"],
  [date("yyyy-MM-dd", "NOW-1DAY,NOW", every(1, "SECONDS")), "2026-03-13 2026-03-14"],
  [date("yyyy", "NOW-1YEAR,NOW"), "2025 2026"],
  [date("yyyy-MM", "NOW-1MONTH,NOW"), "2026-02 2026-03"],
  [date("yyyy'Q'Q", "2025Q4,NOW"), "2025Q4 2026Q1"],
  [date("YYYY-ww", "2025-52,2026-02"), "2025-52 2026-01 2026-02"],
  [date("MM", "11,12", every(1, "MONTHS")), "11 12"],
  [date("HH", "22,23", { ...every(1, "HOURS"), column: "int" }), "22 23"],
  [date("ss.SSS", "00.000,00.500", every(250, "MILLISECONDS")), "00.000 00.250 00.500"],
  [date("yyyyMMdd", "20260314,NOW", { column: "int" }), "20260314"],
  [date("yyyy/MM/dd/HH", "NOW,NOW", { ...every(1, "HOURS"), column: "timestamp" }), "2026-03-14 09:00:00"],
  [integer(" 01 , 03 ", { interval: "2", column: "string" }), "1 3"],
  [integer("-5,105", { interval: "55", digits: "3", column: "string" }), "-05 050 105"],
  [integer("6,7", { digits: "2" }), "6 7"],
  [oneOf("b,a,b", { type: " ENUM " }), "b a"],
])("%j gives %s", (key, values) => {
  expect(valuesOf(key).join(" ")).toBe(values);
});

test("a key that is injected or too large has no list of values", () => {
  expect([valuesOf(injected), valuesOf(integer("0,9000000000")), valuesOf(integer("1,3"), 2)]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test("expected prefixes are the first of the cross product", () => {
  const { definition } = projected({ id: injected, n: integer("9,9000000000", { digits: "2" }) });
  expect(expectedPrefixes(definition, NOW, 2)).toEqual(["s3://b/t/id=<id>/n=09/", "s3://b/t/id=<id>/n=10/"]);
});

test.each([
  [{}, undefined, "projection.k.type is missing"],
  [{ type: "range" }, undefined, 'projection.k.type is "range"'],
  [{ type: "enum" }, undefined, "projection.k.values is missing"],
  [integer("5"), undefined, 'projection.k.range has one bound ("5"); give two'],
  [integer("5,1"), undefined, "runs backwards"],
  [integer("0,9223372036854775808"), undefined, "64-bit"],
  [integer("1,5", { interval: "0" }), undefined, 'projection.k.interval is "0"'],
  [date("yyyy/MM/dd", "2024-01-01,NOW"), undefined, "does not fit the format"],
  [date("yyyy/MM/dd", "NOW-3,NOW"), undefined, "does not fit the format"],
  [date("yyyy", "NOW-9999YEARS,NOW"), undefined, "years 1 to 9999"],
  [date("yyyy/MM/dd/HH", "NOW,NOW"), undefined, "projection.k.interval.unit is needed"],
  [date("yyyy", "NOW,NOW", every(1, "EONS")), undefined, 'is "EONS"'],
  [date("year=yyyy", "NOW,NOW"), undefined, "put fixed text in quotes"],
  [date("YYYY/MM/dd", "NOW,NOW"), undefined, "week-based year"],
  [date("yyyyMd", "NOW,NOW"), undefined, "run together"],
  [injected, "s3://b/t/", "lacks ${k}"],
  [injected, "s3://b/${account}/${k}", "${account}, which is not a partition key"],
])("%j with the template %s is refused: %s", (key, template, message) => {
  expect(() => templateOf(projected({ k: key }, template).definition, NOW)).toThrow(message);
});
