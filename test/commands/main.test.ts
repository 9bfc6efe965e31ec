import { once } from "node:events";
import { closeSync, existsSync, openSync, readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { commandReference, REFERENCE } from "../../scripts/command-reference.ts";
import { parseCommandLine } from "../../src/commands/command-line.ts";
import { commands } from "../../src/commands/index.ts";
import { resolveSettings } from "../../src/config/settings.ts";
import { CLI, runCli, spawnCli } from "../support/cli.ts";
import { scratch } from "../support/duckdb.ts";
import { fakeAws } from "../support/fake-aws.ts";
import { runProgram, spawnProgram } from "../support/process.ts";

const TOY = [...CLI.slice(0, -1), fileURLToPath(new URL("toy-cli.ts", import.meta.url)), "toy"];
const toy = (act, options = {}) => spawnProgram(process.execPath, [...TOY, act], options);

test.concurrent.each([
  ["partial", 3, /^$/],
  ["sdk", 0, /^$/],
  ["fail", 1, /^glue-duckdb: db\.\\u001b\[2Jt: denied\. Allow it\.\n$/],
  ["missing", 1, /^glue-duckdb: .*ENOENT.*no-such-file'\n$/],
  ["bug", 1, /^glue-duckdb: TypeError: oops\n {4}at /],
  ["--nope", 2, /^glue-duckdb: Unknown argument: nope; see "glue-duckdb toy --help"\.\n$/],
])("%s exits with %i", async (act, code, stderr) => {
  expect(await toy(act).finished).toMatchObject({ code, stdout: "", stderr: expect.stringMatching(stderr) });
});

test("a large result reaches a pipe whole", async () => {
  const { code, stdout } = await toy("much").finished;
  expect([code, stdout.length, stdout.slice(-5)]).toEqual([0, 5_000_000, "4999\n"]);
});

test("a reader that leaves early ends the command quietly", async () => {
  const child = toy("endless");
  await once(child.stdout, "data");
  child.stdout.destroy();
  expect(await child.finished).toMatchObject({ code: 0, stderr: "" });
});

test.runIf(existsSync("/dev/full"))("a full disk behind stdout is a failure", async () => {
  const full = openSync("/dev/full", "w");
  const result = await toy("much", { stdio: ["ignore", full, "pipe"] }).finished;
  closeSync(full);
  expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(/^glue-duckdb: .*ENOSPC.*\n$/) });
});

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
])("%s lets the command tidy up", async (signal, code) => {
  const child = toy("wait");
  await once(child.stdout, "data");
  child.kill(signal);
  expect(await child.finished).toMatchObject({ code, stdout: "waiting\ntidied\n", stderr: "" });
});

test("SIGINT ends a real build that waits on AWS, and leaves nothing behind", async () => {
  const aws = await fakeAws();
  const cwd = scratch();
  const child = spawnCli(["build"], { cwd, env: aws.env });
  aws.intercept(async () => {
    if (!child.killed) child.kill("SIGINT");
    return "stall";
  });
  expect(await child.finished).toMatchObject({ code: 130, stdout: "", stderr: "" });
  expect(readdirSync(cwd)).toEqual([]);
});

test("an unknown command suggests the nearest", async () => {
  const stderr = 'glue-duckdb: Unknown command: biuld; did you mean "build"?\n';
  expect(await runCli(["biuld"])).toMatchObject({ code: 2, stdout: "", stderr });
});

test("no command at all is wrong usage", async () => {
  expect(await runCli([])).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("Commands:") });
});

test("--version is the package's", async () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(await runCli(["--version"])).toMatchObject({ code: 0, stdout: `${version}\n` });
});

test("--help wins over other flags, and shows what is on by default as --no-x", async () => {
  const { code, stdout } = await runCli(["build", "--nonsense", "--help"]);
  expect([code, stdout]).toEqual([0, parseCommandLine(["build", "--help"], commands).text]);
  expect(stdout).toMatch(/^ +--no-partition-time /m);
});

test("the shell can complete commands and flags", async () => {
  const [script, names, flags] = await Promise.all([
    runCli(["completion"]),
    runCli(["--get-yargs-completions", "glue-duckdb", "bu"]),
    runCli(["--get-yargs-completions", "glue-duckdb", "build", "--"]),
  ]);
  expect(script).toMatchObject({ code: 0, stdout: expect.stringContaining("glue-duckdb --get-yargs-completions") });
  expect(names).toMatchObject({ code: 0, stdout: expect.stringMatching(/^build\b/m) });
  expect(flags).toMatchObject({ code: 0, stdout: expect.stringMatching(/^--dry-run\b/m) });
});

test("--help loads no AWS SDK and no DuckDB", async () => {
  const options = { bundle: true, write: false, metafile: true, platform: "node", format: "esm", packages: "external" };
  const { metafile } = await build({ entryPoints: ["cli.ts"], ...options });
  const loaded = new Set(["cli.ts"]);
  for (const file of loaded) {
    for (const { path, kind } of metafile.inputs[file]?.imports ?? []) if (kind !== "dynamic-import") loaded.add(path);
  }
  expect(loaded).toContain("src/commands/build.ts");
  const packages = [...loaded].filter((path) => !/^(cli\.ts|src\/|node:)/.test(path));
  expect(packages.sort()).toEqual(["fastest-levenshtein", "string-width", "yargs"]);
});

test("docs/commands.md is current; if not, `npm run docs`", () => {
  expect(readFileSync(REFERENCE, "utf8")).toBe(commandReference());
});

test.each(commands)("$name has examples, and accepts them", async (command) => {
  const lines = command.examples.map(([line]) => line).filter((line) => line.includes(`glue-duckdb ${command.name}`));
  expect(lines).not.toEqual([]);
  for (const line of lines) {
    const call = line.slice(line.indexOf("glue-duckdb ")).replace(/ (>|\|) [^'"]*$/, "");
    const [, , ...words] = (await runProgram("sh", ["-c", `printf '%s\\n' ${call}`])).trimEnd().split("\n");
    const { typed } = parseCommandLine([command.name, ...words], commands);
    expect(() => resolveSettings(command, { typed, environment: {}, config: undefined, commands })).not.toThrow();
  }
});
