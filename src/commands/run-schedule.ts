import { userInfo } from "node:os";
import { asksForMirror, mirrorSelection } from "../build/mirror/choose.ts";
import { placeOf } from "../build/mirror/place.ts";
import { absolutePath } from "../config/settings.ts";
import { selectionOf } from "../discover/sources/selection.ts";
import { chooseSources, usesGlue } from "../discover/sources/source-kinds.ts";
import { cloudFormationTemplate } from "../schedule/cloudformation.ts";
import { crontab } from "../schedule/crontab.ts";
import { proxiesWithLogin, rebuildCommand } from "../schedule/rebuild-command.ts";
import { localZone, parseRecurrence } from "../schedule/recurrence.ts";
import { remoteConfiguration } from "../schedule/remote-configuration.ts";
import { serviceUnit, timerUnit } from "../schedule/systemd.ts";
import { readWorkflows } from "../schedule/workflow-section.ts";
import { parseWaitTarget } from "../storage/aws/wait-for.ts";
import { buildCommand } from "./build.ts";
import type { Invocation } from "./command.ts";
import { writeNote, writeOut } from "./print.ts";
import type { scheduleFlags } from "./schedule.ts";
import { discoverOptionsOf } from "./source-flags.ts";

type ScheduleInvocation = Invocation<typeof scheduleFlags>;

const HOURLY = "0 * * * *";

function forThisMachine({ argument, flags, config, settingsOf }: ScheduleInvocation): string {
  const recurrence = parseRecurrence(flags.cron ?? HOURLY);
  const folder = process.cwd();
  const program = [process.execPath, ...process.execArgv, ...process.argv.slice(1, 2)];
  const here = { program, folder, environment: process.env, configPath: config?.path };
  const command = rebuildCommand(settingsOf(buildCommand).given, buildCommand.options, here);
  const zone = localZone();
  if (argument === "cron")
    return crontab(command, recurrence, { zone, log: flags.log && absolutePath(flags.log, folder) });
  const units = { service: serviceUnit(command, userInfo().username), timer: timerUnit(recurrence, zone) };
  return flags.unit ? units[flags.unit] : `${units.service}\n${units.timer}`;
}

function warnings(): string[] {
  return [
    process.env.AWS_ACCESS_KEY_ID &&
      "The AWS keys in this shell were not copied. The scheduled build needs a profile or a role.",
    ...proxiesWithLogin(process.env).map(
      (name) =>
        `${name} holds a user or password, so it was not copied. Set it for the scheduled build yourself: see "Behind a proxy" in examples/cron.md.`,
    ),
    process.argv[1]?.includes("/_npx/") &&
      "This copy is in npx's cache, which gets cleared. Install glue-duckdb, and run this again.",
  ].filter((line): line is string => Boolean(line));
}

export async function runSchedule(invocation: ScheduleInvocation): Promise<void> {
  const { argument, flags, config } = invocation;
  const build = invocation.settingsOf(buildCommand);
  const sources = discoverOptionsOf({ ...invocation, flags: build.flags });
  // What would fail every scheduled build should fail now, while someone is watching.
  chooseSources(sources);
  selectionOf(sources);
  const mirror = { ...build.flags, perTable: sources.perTable };
  mirrorSelection(mirror);
  build.flags.waitFor?.forEach(parseWaitTarget);
  if (argument !== "cloudformation") {
    await writeOut(forThisMachine(invocation));
    return writeNote(...warnings());
  }
  const workflows = config ? readWorkflows(config) : [];
  const cron = flags.cron ?? (workflows.length > 0 ? undefined : HOURLY);
  await writeOut(
    cloudFormationTemplate({
      ...build.flags,
      readsGlue: usesGlue(sources),
      mirrorPrefix: asksForMirror(mirror) ? placeOf(mirror.out, mirror.mirrorTo, []).base : undefined,
      workflows,
      recurrence: cron === undefined ? undefined : parseRecurrence(cron),
      configuration: remoteConfiguration(build, buildCommand.options, sources.declared, config?.section("perTable")),
    }),
  );
}
