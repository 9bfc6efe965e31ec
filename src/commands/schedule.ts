import type { OptionSpecs } from "../config/options.ts";
import { buildCommand } from "./build.ts";
import { defineCommand } from "./command.ts";

export const scheduleFlags = {
  cron: {
    type: "string",
    value: "EXPRESSION",
    describe: "When to rebuild: five cron fields, or AWS's cron(0 1 * * ? *). Hourly if no Glue workflow says when",
  },
  log: {
    type: "string",
    path: true,
    value: "FILE",
    describe: "For cron: append each build's output here, in place of mail",
  },
  unit: { type: "string", choices: ["service", "timer"], describe: "For systemd: print only this unit" },
} as const satisfies OptionSpecs;

export const scheduleCommand = defineCommand({
  name: "schedule",
  describe: "Print what runs the rebuild: a crontab line, systemd units or a CloudFormation template",
  argument: {
    name: "scheduler",
    choices: ["cron", "systemd", "cloudformation"],
    describe: "What to print for. Nothing is installed or deployed",
  },
  options: scheduleFlags,
  passesTo: buildCommand,
  examples: [
    ["glue-duckdb schedule cron --cron '*/15 * * * *' --out catalog.duckdb", "A line for `crontab -e`"],
    ["glue-duckdb schedule systemd --cron 'cron(0 1 * * ? *)'", "A service, and a timer for 01:00 UTC"],
    ["glue-duckdb schedule cloudformation --out s3://lake/catalog.duckdb > stack.yaml", "Rebuild in CodeBuild"],
  ],
  async run(invocation) {
    const { runSchedule } = await import("./run-schedule.ts");
    await runSchedule(invocation);
    return 0;
  },
});
