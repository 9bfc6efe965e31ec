import { stringify } from "yaml";
import { UsageError } from "../model/errors.ts";
import { awsCron } from "./aws-cron.ts";
import { allow, type BuildNeeds, buildStatements, onlyIf, unsubstituted } from "./build-policy.ts";
import { nextRunsComment, parseRecurrence, type Recurrence } from "./recurrence.ts";
import { shellWord } from "./shell-word.ts";
import {
  lastSteps,
  logicalId,
  type Resources,
  referenceTo,
  type Step,
  workflowResources,
} from "./workflow-resources.ts";
import type { Workflow } from "./workflow-section.ts";

const MAX_RESOURCES = 500;
const BUILD_MINUTES = 60;
const LONGEST_BUILD_MINUTES = 2160;

/** No bare npm name: anyone could register it, and their code would run in a role that reads the lake. */
const PACKAGE_PATTERN = "s3://[^/]+/[^*?]+\\.tgz|(https|git\\+https|git\\+ssh)://.+|@[^/]+/.+";

const INSTALL =
  'case "$PACKAGE" in s3://*) aws s3 cp "$PACKAGE" glue-duckdb.tgz && PACKAGE=./glue-duckdb.tgz;; esac && ' +
  'npm install --prefix . --no-audit --no-fund -- "$PACKAGE"';

/** `["", "bucket/key"]` for a package in S3, and otherwise one item. */
const PACKAGE_PARTS = { "Fn::Split": ["s3://", { Ref: "Package" }] };

const ALARM_PERIOD_SECONDS = 300;

/** Glue sends no event for a workflow, only for its steps, and spells their states differently. */
const SUCCESS = {
  Job: { type: "Glue Job State Change", nameField: "jobName", state: "SUCCEEDED" },
  Crawler: { type: "Glue Crawler State Change", nameField: "crawlerName", state: "Succeeded" },
};

interface Pipeline extends BuildNeeds {
  readonly workflows: readonly Workflow[];
  /** Rebuild at these times, whatever the workflows do. */
  readonly recurrence: Recurrence | undefined;
  /** The build's glue-duckdb.yaml. */
  readonly configuration: object;
  /** Milliseconds. */
  readonly waitTimeout: number;
}

const arnOf = (resource: string) => ({ "Fn::GetAtt": [resource, "Arn"] });
const isEmpty = (value: object) => ({ "Fn::Equals": [value, ""] });

function role(service: string, statements: readonly object[]) {
  const document = (Statement: readonly object[]) => ({ Version: "2012-10-17", Statement });
  const trust = { Effect: "Allow", Principal: { Service: `${service}.amazonaws.com` }, Action: "sts:AssumeRole" };
  return {
    Type: "AWS::IAM::Role",
    Properties: {
      AssumeRolePolicyDocument: document([trust]),
      Policies: [{ PolicyName: "glue-duckdb", PolicyDocument: document(statements) }],
    },
  };
}

/** The configuration stays readable in the template, and reaches the shell as base64, which cannot break out. */
function buildSpec({ out, configuration }: Pipeline) {
  const commands = [
    "echo CONFIGURATION | base64 --decode > glue-duckdb.yaml",
    `node_modules/.bin/glue-duckdb build --out ${shellWord(out)}`,
  ];
  const install = { "runtime-versions": { nodejs: 22 }, commands: [INSTALL] };
  const spec = stringify({ version: 0.2, phases: { install, build: { commands } } }, { lineWidth: 0 });
  const Configuration = { "Fn::Base64": stringify(configuration, { lineWidth: 0 }) };
  return { "Fn::Sub": [unsubstituted(spec).replace("CONFIGURATION", "${Configuration}"), { Configuration }] };
}

function buildResources(pipeline: Pipeline): Resources {
  const waitMinutes = pipeline.waitFor?.length ? Math.ceil(pipeline.waitTimeout / 60_000) : 0;
  const logs = allow(["logs:CreateLogStream", "logs:PutLogEvents"], arnOf("BuildLogs"));
  const packageArn = {
    "Fn::Sub": ["arn:${AWS::Partition}:s3:::${Path}", { Path: { "Fn::Join": ["", PACKAGE_PARTS] } }],
  };
  const readPackage = onlyIf("PackageIsInS3", allow("s3:GetObject", packageArn));
  return {
    BuildLogs: { Type: "AWS::Logs::LogGroup", Properties: { RetentionInDays: 30 } },
    BuildRole: role("codebuild", [logs, readPackage, ...buildStatements(pipeline)]),
    BuildProject: {
      Type: "AWS::CodeBuild::Project",
      Properties: {
        Description: "Rebuilds the glue-duckdb catalog",
        ServiceRole: arnOf("BuildRole"),
        // Two at once could end in either order, leaving the older snapshot.
        ConcurrentBuildLimit: 1,
        TimeoutInMinutes: Math.min(BUILD_MINUTES + waitMinutes, LONGEST_BUILD_MINUTES),
        Artifacts: { Type: "NO_ARTIFACTS" },
        Environment: {
          Type: "LINUX_CONTAINER",
          ComputeType: "BUILD_GENERAL1_SMALL",
          Image: "aws/codebuild/standard:7.0",
          EnvironmentVariables: [{ Name: "PACKAGE", Value: { Ref: "Package" } }],
        },
        LogsConfig: { CloudWatchLogs: { Status: "ENABLED", GroupName: { Ref: "BuildLogs" } } },
        Source: { Type: "NO_SOURCE", BuildSpec: buildSpec(pipeline) },
      },
    },
    StartBuildRole: role("events", [allow("codebuild:StartBuild", arnOf("BuildProject"))]),
    BuildFailed: {
      Type: "AWS::CloudWatch::Alarm",
      Properties: {
        AlarmDescription: "A rebuild of the glue-duckdb catalog failed, wholly or for some tables",
        Namespace: "AWS/CodeBuild",
        MetricName: "FailedBuilds",
        Dimensions: [{ Name: "ProjectName", Value: { Ref: "BuildProject" } }],
        Statistic: "Sum",
        Period: ALARM_PERIOD_SECONDS,
        EvaluationPeriods: 1,
        ComparisonOperator: "GreaterThanThreshold",
        Threshold: 0,
        // The alarm clears between builds, so that each failure is announced.
        TreatMissingData: "notBreaching",
        AlarmActions: onlyIf("HasAlarmTopic", [{ Ref: "AlarmTopicArn" }]),
      },
    },
  };
}

function rule(when: object) {
  // CodeBuild reads a target's input as overrides, so it must not be the event.
  const Targets = [{ Id: "build", Arn: arnOf("BuildProject"), RoleArn: arnOf("StartBuildRole"), Input: "{}" }];
  return { Type: "AWS::Events::Rule", Properties: { ...when, State: "ENABLED", Targets } };
}

function ruleAfter(step: Step): [string, Resources[string]] {
  const { type, nameField, state } = SUCCESS[step.kind];
  const detail = { [nameField]: [referenceTo(step)], state: [state] };
  return [
    logicalId(`BuildAfter${step.kind}`, step.name),
    rule({ EventPattern: { source: ["aws.glue"], "detail-type": [type], detail } }),
  ];
}

function parameters() {
  return {
    Package: {
      Type: "String",
      AllowedPattern: PACKAGE_PATTERN,
      ConstraintDescription: "must be s3://bucket/key.tgz, an https or git URL, or a package in your own npm @scope",
      Description: "The glue-duckdb that each build installs: the tarball from npm pack, as s3://bucket/key.tgz",
    },
    DataBucketArns: {
      Type: "CommaDelimitedList",
      AllowedPattern: "arn:[a-z-]+:s3:::[^/]+",
      Description: "The buckets that hold the tables, such as arn:aws:s3:::lake,arn:aws:s3:::logs",
    },
    KmsKeyArns: {
      Type: "CommaDelimitedList",
      Default: "",
      Description: "Any customer-managed keys that encrypt the tables, the Glue catalog or the output",
    },
    AlarmTopicArn: { Type: "String", Default: "", Description: "An SNS topic that is told when a build fails" },
  };
}

/** The workflows, and a CodeBuild project that rebuilds the catalog after each of them or on a schedule, as YAML. */
export function cloudFormationTemplate(pipeline: Pipeline): string {
  const { out, workflows, recurrence } = pipeline;
  if (!/^s3:\/\/[^/]+\/[^\p{Cc}*?]*[^\p{Cc}*?/]$/u.test(out)) {
    throw new UsageError(
      `CodeBuild cannot keep its output at ${out}; give --out s3://bucket/catalog.duckdb, or "out" in glue-duckdb.yaml.`,
    );
  }
  const resources = Object.fromEntries([
    ...workflows.flatMap((workflow) => Object.entries(workflowResources(workflow))),
    ...Object.entries(buildResources(pipeline)),
    ...workflows.flatMap(lastSteps).map(ruleAfter),
    ...(recurrence ? [["BuildOnSchedule", rule({ ScheduleExpression: awsCron(recurrence) })]] : []),
  ]);
  if (Object.keys(resources).length > MAX_RESOURCES) {
    throw new UsageError(
      `the workflows need more than the ${MAX_RESOURCES} resources that one template may hold; split them between files.`,
    );
  }
  const template = {
    AWSTemplateFormatVersion: "2010-09-09",
    Description: "Keeps a glue-duckdb catalog up to date",
    Parameters: parameters(),
    Conditions: {
      HasKmsKeys: { "Fn::Not": [isEmpty({ "Fn::Join": ["", { Ref: "KmsKeyArns" }] })] },
      HasAlarmTopic: { "Fn::Not": [isEmpty({ Ref: "AlarmTopicArn" })] },
      PackageIsInS3: isEmpty({ "Fn::Select": [0, PACKAGE_PARTS] }),
    },
    Resources: resources,
    Outputs: {
      BuildProject: { Description: "For aws codebuild start-build --project-name", Value: { Ref: "BuildProject" } },
    },
  };
  const starts = workflows.flatMap(({ triggers: [start] }) =>
    start?.schedule && start.enabled ? [parseRecurrence(start.schedule)] : [],
  );
  const comments = [...starts, ...(recurrence ? [recurrence] : [])].flatMap((each) => nextRunsComment(each, "UTC"));
  // CloudFormation reads YAML 1.1, where a bare `no` is false, and takes no aliases.
  return [...comments, stringify(template, { version: "1.1", aliasDuplicateObjects: false, lineWidth: 0 })].join("\n");
}
