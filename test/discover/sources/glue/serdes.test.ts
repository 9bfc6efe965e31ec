import { describe, expect, test } from "vitest";
import { formatOf } from "../../../../src/discover/sources/glue/serdes/format-of.ts";
import { translateRegex } from "../../../../src/discover/sources/glue/serdes/regex.ts";
import { sparkFormatOf } from "../../../../src/discover/sources/glue/serdes/spark.ts";
import { UnsupportedError } from "../../../../src/model/errors.ts";
import { SERDES, serdeOf } from "../../../../src/model/serde-classes.ts";
import { CASES } from "../../../emit/readers/cases.ts";
import { columnsOf } from "../../../emit/tables.ts";

function format(serde, serdeParameters = {}, { input = undefined, parameters = {}, columns = { id: "int" } } = {}) {
  const SerdeInfo = { SerializationLibrary: SERDES[serde] ?? serde, Parameters: serdeParameters };
  return formatOf({ InputFormat: input, SerdeInfo }, parameters, columnsOf(columns));
}

function expectSkipped(work, code, message) {
  expect(work).toThrow(UnsupportedError);
  expect(work).toThrow(expect.objectContaining({ code, message: expect.stringContaining(message) }));
}

test("a table's parameters override its SerDe's", () => {
  expect(format("csv", { separatorChar: ";" }, { parameters: { separatorChar: "|" } }).separator).toBe("|");
});

test("a double quote as escapeChar means the backslash", () => {
  expect(format("csv", { escapeChar: '"' }).escape).toBe("\\");
});

test("serdeOf gives a record that means the same format", () => {
  const formats = [
    ...CASES.map(({ kind, serde, parameters }) => format(kind, serde, { parameters })),
    format("parquet", { "parquet.column.index.access": "TRUE" }),
    format("delimited", { "field.delim": "49", "timestamp.formats": "MMM d\\, yyyy" }),
    format("avro"),
  ];
  for (const given of formats) {
    const { serde, serdeParameters, inputFormat, tableParameters } = serdeOf(given);
    expect(format(serde, serdeParameters, { input: inputFormat, parameters: tableParameters })).toEqual(given);
  }
});

describe("what cannot be read alike is skipped with its reason", () => {
  const OPTION = "unsupported-serde-option";
  const deep = `${"array<".repeat(8)}int${">".repeat(8)}`;
  test.each([
    ["orc", "ORC", "org.apache.hadoop.hive.ql.io.orc.OrcSerde"],
    ["ion", "Ion", "com.amazon.ionhiveserde.IonHiveSerDe"],
    ["grok", "RegexSerDe", "com.amazonaws.glue.serde.GrokSerDe"],
    ["hudi", "Hudi", "parquet", {}, { input: "org.apache.hudi.hadoop.HoodieParquetInputFormat" }],
    ["sequence-file", "SequenceFile", "delimited", {}, { input: "org.apache.hadoop.mapred.SequenceFileInputFormat" }],
    ["no-serde", "no SerDe", ""],
    ["unknown-serde", "com.example.XmlSerDe", "com.example.XmlSerDe"],
    ["unknown-input-format", "com.example.Input", "openx", {}, { input: "com.example.Input" }],
    [OPTION, "skip.footer.line.count", "csv", { "skip.footer.line.count": "1" }],
    [OPTION, '"one"', "csv", { "skip.header.line.count": "one" }],
    [OPTION, "Shift_JIS", "delimited", { "serialization.encoding": "Shift_JIS" }],
    [OPTION, "byte 254", "delimited", { "field.delim": "þ" }],
    [OPTION, "must differ", "csv", { separatorChar: '"' }],
    [OPTION, "no input.regex", "regex"],
    ["unsupported-timestamp-format", '"yy"', "hive", { "timestamp.formats": "dd/MM/yy" }],
    ["unsupported-column", "array column tags", "csv", {}, { columns: { tags: "array<string>" } }],
    ["unsupported-column", "10 levels", "openx", {}, { columns: { deep: `array<array<array<${deep}>>>` } }],
    ["unsupported-column", "Column deep", "delimited", {}, { columns: { deep } }],
  ])("%s: %s", (code, message, ...table) => expectSkipped(() => format(...table), code, message));

  test.each([
    ["^a(?!#)(.*)", "a negative look-ahead"],
    ["^(?!#)(a)|(b)", "a negative look-ahead"],
    ["^(?=(a))(.*)", "a look-ahead"],
    ["(?=a)?(.*)", "a look-ahead"],
    ["(?<=a)(b)", "a look-behind"],
    ["(a)\\1", "a back-reference"],
    ["(?>a)", "an atomic group"],
    ["(a++)", "a possessive quantifier"],
    ["[a[b]]", "a class within a class"],
    ["[\\w&&\\D]", "an intersection"],
    ["a{1001}", "a count above 1000"],
    ["(?x)a b", "the flag group, (?x)"],
    ["\\p{IsLatin}", "the escape, \\p{IsLatin}"],
  ])("the pattern %s", (java, message) => expectSkipped(() => translateRegex(java), "unsupported-regex", message));

  test.each(["(a", "a)", "[a", "*a", "a\\", "a**"])("the invalid pattern %s", (java) =>
    expectSkipped(() => translateRegex(java), "invalid-regex", "not a valid pattern"),
  );

  test("Spark's options that change values, and its other providers", () => {
    expectSkipped(() => sparkFormatOf("CSV", { dateFormat: "dd/MM/yyyy" }), OPTION, "dateformat");
    expectSkipped(() => sparkFormatOf("json", { multiLine: "true" }), OPTION, "multiline");
    expectSkipped(() => sparkFormatOf("csv", { multiLine: "true" }), OPTION, "multiLine");
    expect(sparkFormatOf("csv", { multiLine: "true", escape: '"' })).toMatchObject({ kind: "csv", escape: '"' });
    expectSkipped(() => sparkFormatOf("xml"), "spark-provider", "xml");
  });
});

test.each([
  ["(a)(b|c)[(]\\(", 2, []],
  ["(a)?(b)+(?:(c)(d))*(e){0,2}", 5, [1, 3, 4, 5]],
  ["((a)|b)(?i)(?<n>c)", 3, [2]],
])("the groups of %s", (java, groups, optionalGroups) => {
  expect(translateRegex(java)).toMatchObject({ groups, optionalGroups });
});
