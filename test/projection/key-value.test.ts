import { expect, test } from "vitest";
import { parseHiveType } from "../../src/model/hive-types.ts";
import { escapePathName, unescapePathName } from "../../src/projection/hive-path.ts";
import { compareKeyValues, keyValue } from "../../src/projection/key-value.ts";

test.each([
  ["string", "07", "07"],
  ["string", "", ""],
  ["string", "NULL", "NULL"],
  ["string", "__HIVE_DEFAULT_PARTITION__", null],
  ["int", "\\N", null],
  ["int", "", null],
  ["int", "+007", "7"],
  ["bigint", "-9223372036854775808", "-9223372036854775808"],
  ["boolean", "TRUE", "true"],
  ["double", "1.50E1", "15"],
  ["decimal(5,2)", "-.5", "-0.50"],
  ["decimal(5,2)", "1.2e1", "12.00"],
  ["date", "2026-3-4", "2026-03-04"],
  ["date", "0099-03-04 00:00:00", "0099-03-04"],
  ["timestamp", "2026-03-14 9:5", "2026-03-14 09:05:00"],
  ["timestamp", "2026-03-14T09:00:00.120Z", "2026-03-14 09:00:00.12"],
])("%s %j is %j", (type, raw, value) => {
  expect(keyValue(raw, parseHiveType(type))).toBe(value);
});

test.each([
  ["tinyint", "128"],
  ["int", "1.5"],
  ["boolean", "1"],
  ["decimal(5,2)", "1.005"],
  ["decimal(5,2)", "1000"],
  ["date", "2026-02-30"],
  ["date", "2026-03-14 01:00:00"],
  ["timestamp", "2026-03-14 09:00:00+02:00"],
])("%s refuses %j", (type, raw) => {
  expect(() => keyValue(raw, parseHiveType(type))).toThrow("does not fit");
});

test.each([
  ["bigint", ["-9007199254740993", "-9007199254740992", "2", "10", "9007199254740992", "9007199254740993", null]],
  ["double", ["-Infinity", "1e-7", "2", "Infinity", "NaN"]],
  ["string", ["10", "2", "\uffff", "😀", null]],
])("%s values sort by type", (type, values) => {
  expect(values.toReversed().sort(compareKeyValues(parseHiveType(type)))).toEqual(values);
});

test("Hive's escaping is not a URL's", () => {
  expect(escapePathName("a b+é/:%}")).toBe("a b+é%2F%3A%25}");
  expect(unescapePathName("a+b%3a%zz%")).toBe("a+b:%zz%");
});
