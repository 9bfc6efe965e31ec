import { z } from "zod";
import { checkSection, mapping, sectionError, text, wholeNumber, yesOrNo } from "../config/check-section.ts";
import { suggestion } from "../config/nearest.ts";
import type { ConfigFile } from "../config/options.ts";
import { messageOf } from "../model/errors.ts";
import { glueCron } from "./aws-cron.ts";
import { parseRecurrence } from "./recurrence.ts";

const SECTION = "glueWorkflows";

/** Reports whatever `convert` throws as the value's fault. */
const converted = <T, U>(schema: z.ZodType<T>, convert: (value: T) => U) =>
  schema.transform((value, context) => {
    try {
      return convert(value);
    } catch (error) {
      context.addIssue({ code: "custom", message: `cannot be used: ${messageOf(error)}` });
      return z.NEVER;
    }
  });

const literal = text.refine((value) => !/\$\{(self|opt|env|ssm|cf|aws|sls|s3|param|file)[:(]/.test(value), {
  error: "holds a Serverless variable, which nothing here fills in; write its value.",
});
/** Glue takes 255 characters, and triggers are named after what they start. */
const name = literal.refine((value) => /^[^\p{Cc}]{1,230}$/u.test(value), "should be one line of 1 to 230 characters.");
const pairs = z.record(z.string(), literal);
const schedule = converted(literal, (value) => glueCron(parseRecurrence(value)));
const s3Url = literal.refine((value) => /^s3:\/\/[^/]+/.test(value), "should start with s3:// and a bucket.");

/** Passed on to CloudFormation as they are. */
const otherTargets = z.array(z.record(z.string(), z.unknown())).optional();
const targets = mapping({
  S3Targets: z
    .array(
      mapping({
        Path: literal,
        Exclusions: z.array(literal).optional(),
        ConnectionName: literal.optional(),
        SampleSize: wholeNumber(1).optional(),
        EventQueueArn: literal.optional(),
        DlqEventQueueArn: literal.optional(),
      }),
    )
    .optional(),
  CatalogTargets: otherTargets,
  DeltaTargets: otherTargets,
  DynamoDBTargets: otherTargets,
  HudiTargets: otherTargets,
  IcebergTargets: otherTargets,
  JdbcTargets: otherTargets,
  MongoDBTargets: otherTargets,
}).refine((all) => Object.values(all).some((list) => list?.length), "is empty; add S3Targets with a Path.");

/** Glue wants JSON text in which `Version` is a number; `1.0` reaches us as text. */
const configuration = converted(z.union([z.string(), z.record(z.string(), z.unknown())]), (value) => {
  const settings = typeof value === "string" ? JSON.parse(value) : value;
  return JSON.stringify({ ...settings, Version: Number(settings.Version ?? 1) });
});

const crawler = mapping({
  name,
  role: name,
  databaseName: name,
  targets,
  schedule: schedule.optional(),
  schemaChangePolicy: mapping({
    UpdateBehavior: z.enum(["UPDATE_IN_DATABASE", "LOG"]).optional(),
    DeleteBehavior: z.enum(["DEPRECATE_IN_DATABASE", "DELETE_FROM_DATABASE", "LOG"]).optional(),
  }).optional(),
  configuration: configuration.optional(),
  securityConfiguration: name.optional(),
  tags: pairs.optional(),
});

const job = mapping({
  name,
  role: name,
  scriptLocation: s3Url,
  type: z.enum(["glueetl", "pythonshell", "gluestreaming"]).default("glueetl"),
  pythonVersion: text.pipe(z.enum(["2", "3", "3.9"])).optional(),
  arguments: pairs.optional(),
  maxRetries: wholeNumber(0).default(0),
  timeout: wholeNumber(1).default(2880),
  workers: wholeNumber(1).optional(),
  workerType: text
    .refine((value) => /^(Standard|[A-Z]\.\d+X)$/.test(value), "should be a worker type, such as G.1X or G.2X.")
    .optional(),
  glueVersion: text.refine((value) => /^\d+\.\d+$/.test(value), "should be a version such as 5.0.").optional(),
}).refine((value) => value.type !== "pythonshell" || !(value.workers || value.workerType), {
  error: "is a pythonshell job, which has no workers; remove workers and workerType.",
});

const action = mapping({ jobName: name.optional(), crawlerName: name.optional(), arguments: pairs.optional() })
  .refine((value) => !value.jobName !== !value.crawlerName, "needs either jobName or crawlerName.")
  .refine((value) => !(value.crawlerName && value.arguments), "gives arguments to a crawler, which takes none.");

const trigger = mapping({
  name: name.refine(
    (value) => !/^glue-duckdb-(workflow|crawler|job)-/.test(value),
    "is kept for the triggers between steps; choose another.",
  ),
  type: z.enum(["SCHEDULED", "ON_DEMAND", "EVENT"]).optional(),
  schedule: schedule.optional(),
  enabled: yesOrNo.default(true),
  description: literal.optional(),
  actions: z.array(action).default([]),
}).refine((value) => !value.type || (value.type === "SCHEDULED") === (value.schedule !== undefined), {
  error: "goes with type SCHEDULED: give both or neither.",
  path: ["schedule"],
});

const workflow = mapping({
  description: literal.optional(),
  tags: pairs.optional(),
  skipCrawlerTriggers: yesOrNo.default(false),
  triggers: z
    .array(trigger)
    .max(1, "has more than the one trigger that can start a Glue workflow; later steps get theirs from their order.")
    .default([]),
  crawlers: z.array(crawler).default([]),
  jobs: z.array(job).default([]),
}).refine((value) => value.jobs.length + value.crawlers.length > 0, "has no jobs and no crawlers.");

export type Crawler = z.output<typeof crawler>;
export type Job = z.output<typeof job>;
export type Workflow = z.output<typeof workflow> & { readonly name: string };

type Refuse = (path: readonly PropertyKey[], fault: string) => never;

function checkActions({ triggers, jobs, crawlers, skipCrawlerTriggers }: Workflow, refuse: Refuse): void {
  const actions = triggers[0]?.actions ?? [];
  const path = ["triggers", 0, "actions"];
  for (const [index, { jobName, crawlerName }] of actions.entries()) {
    const [kind, wanted = "", steps] = jobName ? ["job", jobName, jobs] : ["crawler", crawlerName, crawlers];
    const names = steps.map((step) => step.name);
    const place = [...path, index, `${kind}Name`];
    if (!names.includes(wanted)) {
      refuse(
        place,
        `names no ${kind} of this workflow; ${suggestion(wanted, names, `add "${wanted}" to its ${kind}s`)}`,
      );
    }
    if (jobName && jobName !== names[0])
      refuse(place, `cannot be started first: jobs run in their order, from "${names[0]}".`);
  }
  if (!skipCrawlerTriggers || triggers.length === 0) return;
  if (actions.filter(({ crawlerName }) => crawlerName).length > 2)
    refuse(path, "starts more than the two crawlers that Glue allows.");
  if (jobs[0] && actions.length > 0 && !actions.some(({ jobName }) => jobName)) {
    refuse(path, `never starts the job "${jobs[0].name}"; add it, or remove skipCrawlerTriggers.`);
  }
  if (!jobs[0] && actions.length === 0)
    refuse(path, "is empty, so with skipCrawlerTriggers the trigger starts nothing.");
}

/** The `glueWorkflows` section, checked. Its shape is that of the serverless-aws-glue-workflows plugin. */
export function readWorkflows(config: Pick<ConfigFile, "section" | "placeOf">): Workflow[] {
  const section = checkSection(
    z.record(z.string(), workflow),
    config.section(SECTION) ?? {},
    [SECTION],
    config.placeOf,
  );
  const taken = new Set<string>();
  return Object.entries(section).map(([key, body]) => {
    const refuse: Refuse = (path, fault) => {
      throw sectionError(config.placeOf, [SECTION, key, ...path], fault);
    };
    for (const kind of ["triggers", "crawlers", "jobs"] as const) {
      for (const [index, item] of body[kind].entries()) {
        if (taken.has(`${kind}/${item.name}`))
          refuse([kind, index, "name"], "is already taken; Glue's names are unique in an account.");
        taken.add(`${kind}/${item.name}`);
      }
    }
    const whole = { ...body, name: checkSection(name, key, [SECTION, key], config.placeOf) };
    checkActions(whole, refuse);
    return whole;
  });
}
