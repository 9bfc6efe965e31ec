import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parseCommandLine } from "../../src/commands/command-line.ts";
import { commands } from "../../src/commands/index.ts";
import { loadConfiguration, resolveSettings } from "../../src/config/settings.ts";
import { variableName } from "../../src/config/values.ts";
import { UsageError } from "../../src/model/errors.ts";
import { runCli } from "../support/cli.ts";
import { yamlFile, yamlIn } from "./files.ts";

async function flagsOf(name, yaml, environment = {}, words = undefined) {
  const command = commands.find((candidate) => candidate.name === name);
  const config = await loadConfiguration(yamlFile(yaml), environment, commands);
  const typed = words ? parseCommandLine([name, ...words], commands).typed : [];
  return { folder: dirname(config.path), ...resolveSettings(command, { typed, environment, config, commands }).flags };
}

test("flags beat variables, which beat the file; a command's own section beats the top level", async () => {
  const yaml = "region: top\nbuild:\n  region: section\n";
  const shared = { GLUE_DUCKDB_REGION: "variable" };
  const own = { ...shared, GLUE_DUCKDB_BUILD_REGION: "own-variable" };
  const results = await Promise.all([
    flagsOf("list", yaml, { GLUE_DUCKDB_REGION: "" }),
    flagsOf("build", yaml),
    flagsOf("build", yaml, shared),
    flagsOf("build", yaml, own),
    flagsOf("build", yaml, own, ["--region", "flag"]),
  ]);
  expect(results.map(({ region }) => region)).toEqual(["top", "section", "variable", "own-variable", "flag"]);
});

test.each(commands)("every option of $name can come from the file or a variable", async ({ name, options }) => {
  const samples = { string: "s3://b/x", list: "s3://b/x", boolean: "no", integer: "7", duration: "2s", size: "3GB" };
  const values = { string: "s3://b/x", list: ["s3://b/x"], boolean: false, integer: 7, duration: 2000, size: 3e9 };
  const specs = Object.entries(options);
  const typed = specs.map(([key, { type, choices }]) => [key, choices?.at(-1) ?? samples[type]]);
  const chosen = ({ type, choices }) => (type === "list" ? choices?.slice(-1) : choices?.at(-1)) ?? values[type];
  const expected = Object.fromEntries(specs.map(([key, spec]) => [key, chosen(spec)]));
  const environment = Object.fromEntries(typed.map(([key, text]) => [variableName(name, key), text]));
  expect(await flagsOf(name, JSON.stringify({ [name]: Object.fromEntries(typed) }))).toMatchObject(expected);
  expect(await flagsOf(name, "", environment)).toMatchObject(expected);
});

test("options that share a name and a top-level key have one type", () => {
  const types = new Map();
  for (const [key, { type }] of commands.flatMap(({ options }) => Object.entries(options))) {
    expect([key, types.get(key) ?? type]).toEqual([key, type]);
    types.set(key, type);
  }
});

test.each(commands.filter(({ name }) => name !== "build"))("$name never takes the build's output", async ({ name }) => {
  const yaml = "out: s3://b/catalog.duckdb\njson: true\nmaxAge: 77h\n";
  const environment = { GLUE_DUCKDB_OUT: "s3://b/catalog.duckdb" };
  const { out, json, maxAge } = await flagsOf(name, "");
  const flags = await flagsOf(name, yaml, environment);
  expect([flags.out, flags.json, flags.maxAge]).toEqual([out, json, maxAge]);
});

test("the manual's example works, with a byte-order mark and Windows line ends too", async () => {
  const example = yamlIn("docs/configuration.md");
  for (const yaml of [example, `\ufeff${example.replaceAll("\n", "\r\n")}`]) {
    const [build, attach] = [await flagsOf("build", yaml), await flagsOf("attach", yaml)];
    const shared = { catalogId: "012345678901", include: ["^sales$", "^web\\."], exclude: ["_tmp$"] };
    expect(build).toMatchObject({ ...shared, out: join(build.folder, "catalog.duckdb") });
    expect(attach).toMatchObject({ ...shared, out: join(attach.folder, "init.sql"), secrets: false });
  }
});

test("paths in the file start at its folder; URLs and flags are left alone", async () => {
  const flags = await flagsOf("build", "crawl: [lake/, s3://b/x/, /abs, ~/lake]\n", {}, ["--out", "here.duckdb"]);
  expect(flags.crawl).toEqual([`${flags.folder}/lake/`, "s3://b/x/", "/abs", join(homedir(), "lake")]);
  expect(flags.out).toBe("here.duckdb");
});

test.each([
  ["catalogId: 000000000010", { catalogId: "000000000010" }],
  ["catalogId: 123456789012", { catalogId: "123456789012" }],
  ["include: [1e3, 0x10, 1.10, 12345678901234567890]", { include: ["1e3", "0x10", "1.10", "12345678901234567890"] }],
  ["viewPrefix: no\nglue: Yes\ncache: off", { viewPrefix: "no", glue: true, cache: false }],
  ["# old line ends\rregion: r\r", { region: "r" }],
  ["# nothing\ninclude:\nbuild:", { include: undefined }],
  ["include: [a]\nbuild:\n  include: []", { include: [] }],
  ["x-aws: &aws {region: r}\nbuild:\n  <<: *aws", { region: "r" }],
])("%j", async (yaml, expected) => {
  expect(await flagsOf("build", yaml)).toMatchObject(expected);
});

test("a variable's list is parted by lines, not commas", async () => {
  const { include } = await flagsOf("build", "", { GLUE_DUCKDB_INCLUDE: "a{1,2}\r\nb c\n" });
  expect(include).toEqual(["a{1,2}", "b c"]);
});

const levels = Array.from({ length: 12 }, (_, n) => `x-${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);

test.each(
  [
    ["region: r\ninclde: a", ':2:1: inclde is not a known key; did you mean "include"?'],
    ["catalog-id: 1", 'did you mean "catalogId"?'],
    ["glueWorkflow: {}", 'did you mean "glueWorkflows"?'],
    ["attach:\n  uot: a", ':2:3: attach.uot is not a known key; did you mean "out"?'],
    ["list:\n  versioned: true", "list.versioned is not an option of list"],
    ["attach: init.sql", ":1:1: attach should hold the options of attach"],
    ["__proto__: {a: 1}", "__proto__ is not a known key"],
    ["\nonChange: new-column", ':2:1: onChange: "new-column" is not a choice; did you mean "new-columns"?'],
    ["maxAge: 60", ':1:1: maxAge: "60" is not a duration'],
    ["glue: maybe", "is not true or false"],
    ["region: [a, b]", "region should be one plain value"],
    ["schemaTemplate: {database}", "put quotes around"],
    ["include:\n  - a\n  -", "include should be a list of plain values"],
    ["include: [a]\ninclude: [b]", ":2:1: include is given twice"],
    ["build:\n\tout: a", ":2:1: Tabs are not allowed"],
    ["viewPrefix: !x y", "put a value that starts with ! in quotes"],
    ["exclude: *_tmp", ":1:10: *_tmp names no anchor; put a value that starts with * in quotes"],
    ["region: a\n---\nregion: b", ":2:1: A second document"],
    ["region:\u00a0r\nglue: true", "no-break spaces"],
    ["- out", 'expected lines of "key: value"'],
    ["x-a: &a [*a]", "inside its own anchor"],
    [["x-0: &a0 [x]", ...levels].join("\n"), "aliases"],
    [`x-a: ${"[".repeat(40)}${"]".repeat(40)}`, "nested more than 32 levels"],
    [`x-a: ${"[".repeat(100_000)}`, "nested more than 32 levels"],
    [`# ${"x".repeat(1_000_000)}`, "at most 1 MB"],
    [Buffer.from("\ufeffout: a", "utf16le"), "save it as UTF-8"],
  ].map(([yaml, message]) => ({ yaml, message })),
)("a file is refused with $message", async ({ yaml, message }) => {
  const error = await flagsOf("build", yaml).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toContain("glue-duckdb.yaml");
  expect(error.message).toContain(message);
});

test("a misspelt variable is refused, and other programs' variables are not", async () => {
  await expect(flagsOf("build", "", { GLUE_DUCKDB_EXLUDE: "a" })).rejects.toThrow("did you mean GLUE_DUCKDB_EXCLUDE?");
  await expect(flagsOf("build", "", { GLUE_DUCKDB_MAX_AGE: "x" })).rejects.toThrow('GLUE_DUCKDB_MAX_AGE: "x" is not');
  const others = {
    GLUE_DUCKDB_PORT: "1",
    GLUE_DUCKDB_SERVICE_HOST: "a",
    GLUE_DUCKDB_VERSION: "1",
    GLUE_DUCKDB_IMAGE: "a",
  };
  expect(await flagsOf("build", "region: r", others)).toMatchObject({ region: "r" });
});

test("the CLI finds the file in its folder, or where --config or the variable says", async () => {
  const file = yamlFile("inclde: a");
  const results = await Promise.all([
    runCli(["build"], { cwd: dirname(file) }),
    runCli(["build"], { env: { GLUE_DUCKDB_CONFIG: file } }),
    runCli(["build", "--config", `${file}.missing`], { env: { GLUE_DUCKDB_CONFIG: file } }),
  ]);
  expect(results).toMatchObject([
    { code: 2, stderr: 'glue-duckdb: glue-duckdb.yaml:1:1: inclde is not a known key; did you mean "include"?\n' },
    { code: 2, stderr: expect.stringContaining(`${file}:1:1`) },
    { code: 2, stderr: expect.stringContaining(".missing: cannot read the configuration file") },
  ]);
});

test.each(["onChange: new-column", "build:\n  onChange: new-column"])("any command refuses %j", async (yaml) => {
  await expect(flagsOf("query", yaml)).rejects.toThrow(/onChange: "new-column" is not a choice/);
});
