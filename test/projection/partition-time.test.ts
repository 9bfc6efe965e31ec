import { expect, test } from "vitest";
import { partitionClock } from "../../src/projection/partition-time.ts";
import { date, injected, integer, oneOf, projected, registered } from "../discover/listing/tables.ts";
import { NOW } from "../storage/memory-store.ts";

function timeOf({ definition }, values, known = [values]) {
  const time = partitionClock(definition, NOW, known)?.timeOf(values);
  return typeof time === "number" ? new Date(time).toISOString().slice(0, 16) : time;
}

const YMDH = { year: "int", month: "string", day: "int", hour: "int" };

test.each([
  [YMDH, ["2026", "03", "14", "9"], "2026-03-14T09:00"],
  [YMDH, ["2026", "02", "30", "9"], null],
  [YMDH, ["2026", "03", "14", "24"], null],
  [YMDH, ["2026", "03", null, "9"], null],
  [{ region: "string", year: "string", month: "string" }, ["eu", "2026", "3"], "2026-03-01T00:00"],
  [{ year: "int", day: "int" }, ["2026", "73"], "2026-01-01T00:00"],
  [{ year: "int", month: "int", day: "string" }, ["2026", "3", "2026-03-14"], "2026-03-14T00:00"],
  [{ d: "date", hour: "string" }, ["2026-03-14", "09"], "2026-03-14T09:00"],
  [{ event_date: "date", load_hour: "int" }, ["2026-03-14", "9"], "2026-03-14T00:00"],
  [{ at: "timestamp" }, ["2026-03-14 09:05:00"], "2026-03-14T09:05"],
  [{ p: "string" }, ["2026-03-14"], "2026-03-14T00:00"],
  [{ p: "string" }, ["2026-03-14T09"], "2026-03-14T09:00"],
  [{ billing_period: "string" }, ["2026-03"], "2026-03-01T00:00"],
  [{ dt: "int" }, ["20260314"], "2026-03-14T00:00"],
  [{ id: "int" }, ["20260314"], undefined],
  [{ month: "int", day: "int" }, ["3", "14"], undefined],
  [{ y: "int" }, ["12"], undefined],
])("registered %j with %j starts at %s", (keys, values, time) => {
  expect(timeOf(registered(keys, []), values)).toBe(time);
});

test("a stray value has no time, and the others keep theirs", () => {
  const known = [["2026-03-13"], ["2026-03-14"], ["latest"]];
  const table = registered({ dt: "string" }, []);
  expect(known.map((values) => timeOf(table, values, known))).toEqual(["2026-03-13T00:00", "2026-03-14T00:00", null]);
});

test.each([
  [{ k: date("dd/MM/yyyy HH", "NOW,NOW", { "interval.unit": "HOURS" }) }, ["14/03/2026 09"], "2026-03-14T09:00"],
  [{ day: date("yyyy/MM/dd", "NOW,NOW"), hour: integer("0,23") }, ["2026/03/14", "9"], "2026-03-14T09:00"],
  [{ year: date("yyyy", "NOW,NOW"), month: date("MM", "01,12") }, ["2026", "03"], "2026-03-01T00:00"],
  [{ k: date("yyMMdd", "090101,NOW", { column: "int" }) }, ["90102"], "2009-01-02T00:00"],
  [{ year: injected, month: injected }, ["2026", "03"], "2026-03-01T00:00"],
  [{ dt: injected }, ["2026-03-14"], "2026-03-14T00:00"],
  [{ k: oneOf("2026-03-13,2026-03-14") }, ["2026-03-14"], "2026-03-14T00:00"],
  [{ id: injected, k: date("MM", "01,12") }, ["x", "03"], undefined],
])("projected %j with %j starts at %s", (keys, values, time) => {
  expect(timeOf(projected(keys), values, [])).toBe(time);
});
