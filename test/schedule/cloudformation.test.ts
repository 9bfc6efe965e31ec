import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { readConfigFile } from "../../src/config/config-file.ts";
import { cloudFormationTemplate } from "../../src/schedule/cloudformation.ts";
import { readWorkflows } from "../../src/schedule/workflow-section.ts";
import { yamlFile, yamlIn } from "../config/files.ts";
import { runCli } from "../support/cli.ts";
import { scratch } from "../support/duckdb.ts";
import { runProgram } from "../support/process.ts";
import { crawler, HOSTILE, job } from "./schedules.ts";

/** The template, with each reference to a Glue resource replaced by its name, as CloudFormation would. */
function read(yaml) {
  const { Resources } = parse(yaml, { version: "1.1" });
  const named = JSON.parse(JSON.stringify(Resources), (_, value) => Resources[value?.Ref]?.Properties.Name ?? value);
  const all = (type) =>
    Object.values(named).flatMap(({ Type, Properties }) => (Type.endsWith(type) ? [Properties] : []));
  const names = (steps) => steps.map((step) => step.JobName ?? step.CrawlerName).join("+");
  const flow = [
    ...all("Trigger").map((t) => `${t.Predicate ? names(t.Predicate.Conditions) : t.Type} > ${names(t.Actions)}`),
    ...all("Rule").map(
      ({ ScheduleExpression, EventPattern: e }) => `${ScheduleExpression ?? Object.values(e.detail).join(" ")} > build`,
    ),
  ];
  return { all, flow, statements: named.BuildRole.Properties.Policies[0].PolicyDocument.Statement };
}

async function templateOf(workflow, others = {}) {
  const config = await readConfigFile(yamlFile(JSON.stringify({ glueWorkflows: { w: workflow, ...others } })));
  return read(cloudFormationTemplate({ out: "s3://b/c.duckdb", workflows: readWorkflows(config), configuration: {} }));
}

const print = (yaml, flags = [], env = {}) =>
  runCli(["schedule", "cloudformation", ...flags], { cwd: dirname(yamlFile(yaml)), env });

test("the manual's example crawls, runs its jobs in order and then builds", async () => {
  const { all, flow, statements } = read((await print(yamlIn("examples/cron.md"))).stdout);
  expect(flow).toEqual([
    "SCHEDULED > raw-orders",
    "raw-orders > clean-orders",
    "clean-orders > total-orders",
    "total-orders SUCCEEDED > build",
  ]);
  expect(all("Trigger")).toMatchObject([
    { Schedule: "cron(0 1 * * ? *)", StartOnCreation: true, WorkflowName: "nightly" },
    {
      StartOnCreation: true,
      Actions: [{ Arguments: { "--mode": "incremental" } }],
      Predicate: { Conditions: [{ CrawlState: "SUCCEEDED" }] },
    },
    { Predicate: { Logical: "AND", Conditions: [{ State: "SUCCEEDED" }] } },
  ]);
  const defaults = { MaxRetries: 0, Timeout: 2880, NumberOfWorkers: 2, WorkerType: "G.1X" };
  expect(all("Job")[0]).toMatchObject({
    ...defaults,
    GlueVersion: "5.0",
    Command: { Name: "glueetl", PythonVersion: "3" },
  });
  const wide = statements.filter((statement) => /"\*"|:\*"/.test(JSON.stringify(statement)));
  expect(wide).toEqual([{ Effect: "Allow", Action: "glue:GetSchemaVersion", Resource: "*" }]);
  expect(statements.filter(({ Action }) => /Put|Delete|Create/.test(Action)).map(({ Resource }) => Resource)).toEqual([
    { "Fn::GetAtt": ["BuildLogs", "Arn"] },
    { "Fn::Sub": "arn:${AWS::Partition}:s3:::lake-catalog/catalog.duckdb" },
  ]);
});

const [a, b, c] = ["a", "b", "c"].map(crawler);
const [x, y] = ["x", "y"].map(job);
const startedBy = (...actions) => [{ name: "t", actions }];

test.each([
  [{ crawlers: [a, b, c], jobs: [x] }, ["ON_DEMAND > a+b", "a+b > c", "c > x", "x SUCCEEDED > build"]],
  [{ crawlers: [a, b] }, ["ON_DEMAND > a", "a > b", "b Succeeded > build"]],
  [{ crawlers: [a], jobs: [x, y], skipCrawlerTriggers: true }, ["ON_DEMAND > x", "x > y", "y SUCCEEDED > build"]],
  [{ crawlers: [a, b], skipCrawlerTriggers: true }, ["a Succeeded > build", "b Succeeded > build"]],
  [
    {
      crawlers: [a, b],
      jobs: [x, y],
      skipCrawlerTriggers: true,
      triggers: startedBy({ crawlerName: "b" }, { jobName: "x" }),
    },
    ["ON_DEMAND > x+b", "x > y", "y SUCCEEDED > build"],
  ],
  [{ jobs: ["a-b", "a_b", "no"].map(job) }, ["ON_DEMAND > a-b", "a-b > a_b", "a_b > no", "no SUCCEEDED > build"]],
])("flow %#", async (workflow, flow) => {
  expect((await templateOf(workflow)).flow).toEqual(flow);
});

test("optional settings reach Glue in the forms that it takes", async () => {
  const { all } = await templateOf({
    triggers: [{ name: "t", schedule: "0 1 * * 0", enabled: false }],
    crawlers: [
      { ...a, schedule: "@daily", configuration: { Version: "1.0", Grouping: { TableLevelConfiguration: 2 } } },
    ],
    jobs: [{ ...x, type: "pythonshell", arguments: { "--n": 5 } }],
  });
  expect(all("Trigger")[0]).toMatchObject({
    Type: "SCHEDULED",
    Schedule: "cron(0 1 ? * SUN *)",
    StartOnCreation: false,
  });
  expect(all("Crawler")[0]).toMatchObject({
    Schedule: { ScheduleExpression: "cron(0 0 * * ? *)" },
    Configuration: '{"Version":1,"Grouping":{"TableLevelConfiguration":2}}',
  });
  expect(all("Job")[0]).toMatchObject({ DefaultArguments: { "--n": "5" }, Command: { PythonVersion: "3.9" } });
  expect(all("Job")[0]).not.toHaveProperty("WorkerType");
});

test.each(
  [
    [
      'actions[0].jobName names no job of this workflow; did you mean "x"?',
      { jobs: [x], triggers: startedBy({ jobName: "xx" }) },
    ],
    ["crawlerName names no crawler", { jobs: [x], triggers: startedBy({ crawlerName: "x" }) }],
    ["jobs run in their order", { jobs: [x, y], triggers: startedBy({ jobName: "y" }) }],
    ["needs either jobName or crawlerName", { jobs: [x], triggers: startedBy({}) }],
    [
      'never starts the job "x"',
      { jobs: [x], crawlers: [a], skipCrawlerTriggers: true, triggers: startedBy({ crawlerName: "a" }) },
    ],
    ["more than the one trigger", { jobs: [x], triggers: [{ name: "t" }, { name: "u" }] }],
    ["schedule goes with type SCHEDULED", { jobs: [x], triggers: [{ name: "t", type: "SCHEDULED" }] }],
    ["less than 5 minutes apart", { jobs: [x], triggers: [{ name: "t", schedule: "* * * * *" }] }],
    ["jobs[1].name is already taken", { jobs: [x, x] }],
    ["jobs[0].name is already taken", { jobs: [x] }, { other: { jobs: [x] } }],
    ["is kept for the triggers", { jobs: [x, y], triggers: [{ name: "glue-duckdb-job-y" }] }],
    ['did you mean "workers"?', { jobs: [{ ...x, worker: 3 }] }],
    ["jobs[0].role is missing", { jobs: [{ ...x, role: undefined }] }],
    ["holds a Serverless variable", { jobs: [{ ...x, role: "${self:provider.iam.role.name}" }] }],
    ['did you mean "S3Targets"?', { crawlers: [{ ...a, targets: { s3Targets: [] } }] }],
    ["configuration cannot be used", { crawlers: [{ ...a, configuration: "{" }] }],
    ["glueWorkflows.w has no jobs and no crawlers", {}],
    ["500 resources", { jobs: Array.from({ length: 250 }, (_, n) => job(`j${n}`)) }],
  ].map(([message, workflow, others]) => ({ message, workflow, others })),
)("refused: $message", async ({ message, workflow, others }) => {
  await expect(templateOf(workflow, others)).rejects.toThrow(message);
});

test("with no workflow, a plain schedule runs the same build, whatever its options hold", async () => {
  const out = `s3://b/${HOSTILE} \${AWS::Region}`;
  const tables = [{ name: "007", location: "s3://lake/t/" }];
  const flags = ["--out", out, "--exclude", HOSTILE, "--cron", "0 6 * * 1-5", "--profile", "mine"];
  const yaml = `catalogId: 012345678901\ntables: ${JSON.stringify(tables)}\nperTable: { web: { fresh: 2d } }`;
  const { stdout } = await print(yaml, flags, {
    GLUE_DUCKDB_MAX_AGE: "2h",
  });
  const { all, flow, statements } = read(stdout);
  expect(flow).toEqual(["cron(0 6 ? * MON-FRI *) > build"]);
  expect(stdout).not.toContain("testing");
  expect(JSON.stringify(statements)).not.toContain("glue:");

  // Fill in the buildspec as CloudFormation would, and run its commands with a program that prints its arguments.
  const [text, { Configuration }] = all("Project")[0].Source.BuildSpec["Fn::Sub"];
  const encoded = Buffer.from(Configuration["Fn::Base64"]).toString("base64");
  const { commands } = parse(
    text.replace(/\$\{(!?)(.*?)\}/g, (_, literal, name) => (literal ? `\${${name}}` : encoded)),
  ).phases.build;
  const cwd = scratch();
  writeFileSync(join(cwd, "run.sh"), commands.join("\n").replace("node_modules/.bin/glue-duckdb", "printf '%s\\n'"));
  expect(await runProgram("sh", ["run.sh"], { cwd })).toBe(`build\n--out\n${out}\n`);
  const { content } = await readConfigFile(join(cwd, "glue-duckdb.yaml"));
  expect(content).toEqual({
    catalogId: "012345678901",
    exclude: [HOSTILE],
    maxAge: "2h",
    tables,
    perTable: { web: { fresh: "2d" } },
  });
});

test("the job installs only a package that the user names, and its failure sets off an alarm", async () => {
  const yaml = cloudFormationTemplate({ out: "s3://b/c.duckdb", workflows: [], configuration: {} });
  const { Package } = parse(yaml).Parameters;
  expect(Package).not.toHaveProperty("Default");
  const names = ["s3://tools/glue-duckdb-0.1.0.tgz", "https://git.corp/a.tgz", "glue-duckdb", "glue-duckdb@0.1.0", ""];
  const allowed = names.filter((name) => new RegExp(`^(${Package.AllowedPattern})$`).test(name));
  expect(allowed).toEqual(names.slice(0, 2));

  const { all } = read(yaml);
  const [install] = parse(all("Project")[0].Source.BuildSpec["Fn::Sub"][0]).phases.install.commands;
  const run = (PACKAGE, status = 0) => {
    const programs = `aws() { echo aws "$@"; return ${status}; }; npm() { shift 6; echo npm "$@"; }`;
    return runProgram("sh", ["-c", `${programs}; ${install}`], { env: { PACKAGE } });
  };
  expect(await run(names[0])).toBe(`aws s3 cp ${names[0]} glue-duckdb.tgz\nnpm ./glue-duckdb.tgz\n`);
  expect(await run(names[1])).toBe(`npm ${names[1]}\n`);
  await expect(run(names[0], 1)).rejects.toThrow(/ended with 1:\naws [^\n]*\n$/);
  expect(all("Alarm")).toMatchObject([
    { MetricName: "FailedBuilds", Dimensions: [{ Value: { Ref: "BuildProject" } }] },
  ]);
});

test.concurrent.each([
  [[], "give --out s3://"],
  [["--out", "s3://b/c.duckdb", "--crawl", "lake"], "--crawl needs this machine's files"],
])("%j cannot run in CodeBuild", async (flags, message) => {
  const result = await runCli(["schedule", "cloudformation", ...flags]);
  expect(result).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("a declared table on this machine cannot be built in CodeBuild", async () => {
  const result = await print("out: s3://b/c.duckdb\ntables: [{ name: t, location: lake }]");
  expect(result).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("main.t needs this machine") });
});

test("a mirror's prefix, and nothing beside it, may be listed, written and cleared", async () => {
  const yaml = "out: s3://b/c.duckdb\nmirrorLimit: 5GB\nperTable: { web.clicks: { mirror: true } }";
  const { stdout } = await print(yaml);
  const { statements } = read(stdout);
  const deleting = statements.filter(({ Action }) => Action?.includes("s3:DeleteObject"));
  expect(deleting.map(({ Resource }) => Resource["Fn::Sub"].split(":::")[1])).toEqual(["b/c.duckdb.mirror/*"]);
  expect(statements.map(({ Condition }) => Condition?.StringLike)).toContainEqual({ "s3:prefix": "c.duckdb.mirror/*" });
  expect(stdout).toContain("5GB");
  expect((await print(yaml, [], { GLUE_DUCKDB_MIRROR_TO: "/srv/mirror" })).stderr).toContain(
    "give --mirror-to an S3 prefix",
  );
});
