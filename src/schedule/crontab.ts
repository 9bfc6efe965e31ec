import { UsageError } from "../model/errors.ts";
import { DAY } from "../projection/calendar.ts";
import { assertOneLine, type RebuildCommand } from "./rebuild-command.ts";
import { formatValues, minuteStep, nextRunsComment, type Recurrence, scheduleError } from "./recurrence.ts";
import { shellWord } from "./shell-word.ts";

/** Vixie cron and its heirs refuse a longer command, or cut it short. */
const LONGEST_COMMAND = 998;
const WEEKS_IN_YEAR = 53;
const WEEK_MS = 7 * DAY;

interface CrontabOptions {
  /** The zone that the cron daemon runs in. */
  readonly zone: string;
  /** A file to append the build's output to, instead of having cron mail it. */
  readonly log?: string;
}

/**
 * Cron ends the command at a `%` unless it follows a backslash. Outside the quotes, `\%` is right whether or not cron
 * takes that backslash away. Debian's cron also halves `\\`, so two backslashes never touch.
 */
function cronWord(text: string): string {
  return shellWord(text)
    .replace(/\\(?=\\)/g, "\\''")
    .replaceAll("%", "'\\%'");
}

/** Whether a schedule in UTC falls at the same instants when it is read in `zone`, all year round. */
function fallsAtSameInstantsIn(zone: string, { minutes, hours, months, years, days }: Recurrence): boolean {
  const format = new Intl.DateTimeFormat("en-US", { timeZone: zone, timeZoneName: "longOffset" });
  const isHourly = days.kind === "listed" && !(hours || months || years || days.ofMonth || days.ofWeek);
  const weeksAhead = Array.from({ length: WEEKS_IN_YEAR }, (_, week) => Date.now() + week * WEEK_MS);
  return weeksAhead.every((time) => {
    const [, hour = "0", minute = "0"] = /GMT[+-](\d\d):(\d\d)/.exec(format.format(time)) ?? [];
    if (Number(hour) === 0 && Number(minute) === 0) return true;
    // An hourly schedule survives an offset that shifts its minutes onto one another.
    return isHourly && (minutes ?? []).every((value) => minutes?.includes((value + Number(minute)) % 60));
  });
}

/** The five fields, in the plain numbers that every cron reads alike. */
export function cronFields(recurrence: Recurrence, zone: string): string {
  const { text, form, minutes, hours, months, years, days } = recurrence;
  if (days.kind !== "listed" || years) {
    throw scheduleError(
      text,
      `uses ${years ? "a year" : "L, W or #"}, which cron lacks; simplify it, or try "schedule systemd".`,
    );
  }
  if (form === "aws" && !fallsAtSameInstantsIn(zone, recurrence)) {
    throw scheduleError(
      text,
      `is in UTC, but cron here runs in ${zone}; give five fields in local time, or use "schedule systemd".`,
    );
  }
  const step = minuteStep(minutes);
  const rest = [hours, days.ofMonth, months, days.ofWeek].map((values) => formatValues(values, "-"));
  return [step ? `*/${step}` : formatValues(minutes, "-"), ...rest].join(" ");
}

/** One line for a user's crontab, under comments that give its next runs. */
export function crontab(command: RebuildCommand, recurrence: Recurrence, { zone, log }: CrontabOptions): string {
  assertOneLine(log ?? "");
  const line = [
    `cd ${cronWord(command.folder)} &&`,
    ...command.environment.map(([name, value]) => `${name}=${cronWord(value)}`),
    ...command.words.map(cronWord),
    ...(log ? [`>> ${cronWord(log)} 2>&1`] : []),
  ].join(" ");
  if (Buffer.byteLength(line) > LONGEST_COMMAND) {
    throw new UsageError(
      `the command is longer than the ${LONGEST_COMMAND} bytes that cron takes; move its options into glue-duckdb.yaml.`,
    );
  }
  return [...nextRunsComment(recurrence, zone), `${cronFields(recurrence, zone)} ${line}`, ""].join("\n");
}
