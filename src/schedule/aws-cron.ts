import { formatValues, minuteStep, type Recurrence, scheduleError, WEEKDAYS } from "./recurrence.ts";

const GLUE_SHORTEST_GAP_MINUTES = 5;

/** The `cron(...)` that EventBridge and Glue take. Five fields are read as UTC. */
export function awsCron({ text, form, minutes, hours, months, days }: Recurrence): string {
  if (form === "aws" || days.kind !== "listed") return text;
  if (days.ofMonth && days.ofWeek) {
    throw scheduleError(
      text,
      "runs on days of the month and on days of the week, which AWS cannot do at once; keep one.",
    );
  }
  const step = minuteStep(minutes);
  const fields = [
    step ? `0/${step}` : formatValues(minutes, "-"),
    formatValues(hours, "-"),
    days.ofWeek ? "?" : formatValues(days.ofMonth, "-"),
    formatValues(months, "-"),
    // By name, because AWS counts Sunday as 1.
    days.ofWeek ? formatValues(days.ofWeek, "-", (weekday) => `${WEEKDAYS[weekday]}`.toUpperCase()) : "?",
  ];
  return `cron(${fields.join(" ")} *)`;
}

/** `awsCron`, within the limits of Glue's own scheduler. */
export function glueCron(recurrence: Recurrence): string {
  // Where a field allows every value, two neighbours are enough to find the shortest gap.
  const { text, minutes = [0, 1], hours = [0, 1] } = recurrence;
  const times = hours.flatMap((hour) => minutes.map((minute) => hour * 60 + minute));
  if (times.some((time, index) => (times[index + 1] ?? Infinity) - time < GLUE_SHORTEST_GAP_MINUTES)) {
    throw scheduleError(text, `has runs less than ${GLUE_SHORTEST_GAP_MINUTES} minutes apart, which Glue refuses.`);
  }
  return awsCron(recurrence);
}
