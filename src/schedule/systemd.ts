import { UsageError } from "../model/errors.ts";
import type { RebuildCommand } from "./rebuild-command.ts";
import {
  formatValues,
  minuteStep,
  nextRunsComment,
  type Recurrence,
  scheduleError,
  type Values,
  WEEKDAYS,
} from "./recurrence.ts";

const DESCRIPTION = "Description=Rebuild the glue-duckdb catalog";

const withoutSpecifiers = (text: string) => text.replaceAll("%", "%%");

function unitWord(text: string): string {
  return /^[\w@+=:,./-]+$/.test(text) ? text : `"${withoutSpecifiers(text).replace(/["\\]/g, "\\$&")}"`;
}

const numbers = (values: Values) => formatValues(values, "..", (value) => String(value).padStart(2, "0"));

/** The date parts of `OnCalendar`. systemd needs a weekday and a day to match together, so cron's "either" takes two. */
function dates({ text, years, months, days }: Recurrence): string[] {
  const month = `${numbers(years)}-${numbers(months)}`;
  switch (days.kind) {
    case "listed": {
      // systemd's week starts on Monday, so Sunday cannot begin a range.
      const fromMonday = days.ofWeek?.map((weekday) => weekday || 7).sort();
      const weekly =
        fromMonday && `${formatValues(fromMonday, "..", (weekday) => `${WEEKDAYS[weekday % 7]}`)} ${month}-*`;
      const monthly = `${month}-${numbers(days.ofMonth)}`;
      return weekly ? [...(days.ofMonth ? [monthly] : []), weekly] : [monthly];
    }
    case "last-of-month":
      return [`${month}~01`];
    case "nth-weekday": {
      const week = days.nth === "last" ? "~07/1" : `-${days.nth * 7 - 6}..${Math.min(days.nth * 7, 31)}`;
      return [`${WEEKDAYS[days.weekday]} ${month}${week}`];
    }
    case "nearest-weekday":
      throw scheduleError(text, "uses W, which systemd lacks; name days of the week or of the month.");
  }
}

/** Values for `OnCalendar=`. The timer fires whenever any of them matches. */
export function calendarEvents(recurrence: Recurrence): string[] {
  const step = minuteStep(recurrence.minutes);
  const time = `${numbers(recurrence.hours)}:${step ? `00/${step}` : numbers(recurrence.minutes)}:00`;
  return dates(recurrence).map((date) => `${date} ${time}${recurrence.form === "aws" ? " UTC" : ""}`);
}

export function serviceUnit({ folder, environment, words }: RebuildCommand, user: string): string {
  const [program = "", ...args] = words;
  if (/["'\\]/.test(program)) {
    throw new UsageError(
      `systemd cannot run ${program}, whose path has a quote or a backslash; install Node elsewhere.`,
    );
  }
  return [
    "# glue-duckdb.service",
    "[Unit]",
    DESCRIPTION,
    "Wants=network-online.target",
    "After=network-online.target",
    "",
    "[Service]",
    "Type=oneshot",
    `User=${withoutSpecifiers(user)}`,
    // This setting takes no quotes. The slash keeps a final space, and stops a final backslash joining the next line.
    `WorkingDirectory=${withoutSpecifiers(folder).replace(/[\s\\]$/, "$&/")}`,
    ...environment.map(([name, value]) => `Environment=${unitWord(`${name}=${value}`)}`),
    // Variables are expanded in the arguments, but not in the program's path.
    `ExecStart=${[program, ...args.map((word) => word.split("$").join("$$"))].map(unitWord).join(" ")}`,
    "",
  ].join("\n");
}

export function timerUnit(recurrence: Recurrence, zone: string): string {
  return [
    "# glue-duckdb.timer",
    ...nextRunsComment(recurrence, recurrence.form === "aws" ? "UTC" : zone),
    "[Unit]",
    DESCRIPTION,
    "",
    "[Timer]",
    ...calendarEvents(recurrence).map((event) => `OnCalendar=${event}`),
    "AccuracySec=1s",
    "Persistent=true",
    "",
    "[Install]",
    "WantedBy=timers.target",
    "",
  ].join("\n");
}
