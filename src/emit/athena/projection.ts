import type { Column } from "../../model/columns.ts";
import { foldName } from "../../model/names.ts";
import type { TableSnapshot } from "../../model/snapshot.ts";

type Settings = Readonly<Record<string, string>>;

/** Athena advises against projections that are mostly empty, and keeps a table's properties small. */
const MAX_VALUES = 1000;

/** Keys that will go on to take every value of their calendar range. */
const CALENDAR_RANGES = new Map([
  ["month", [1n, 12n]],
  ["day", [1n, 31n]],
  ["hour", [0n, 23n]],
  ["minute", [0n, 59n]],
]);

/**
 * Projection properties that find exactly the folders of a crawled table, if there are any. Each key must be one folder
 * that spells its value as Athena would.
 */
export function projectionOf({ definition, partitions, listedAt }: TableSnapshot): Settings | undefined {
  const { location, keys, foreignFiles } = definition;
  const folders = partitions.map(({ prefix }) => prefix.slice(location.length, -1).split("/"));
  const [first = []] = folders;
  const uneven = folders.some(({ length }) => length !== first.length);
  if (foreignFiles || uneven || partitions.some(({ values }) => values.includes(null))) return undefined;

  const properties: Record<string, string> = { "projection.enabled": "true" };
  const template: string[] = [];
  let placed = 0;
  for (const [depth, segment] of first.entries()) {
    const names = folders.map((segments) => segments[depth] as string);
    const label = segment.slice(0, segment.indexOf("=") + 1);
    const raws = names.map((name) => (name.startsWith(label) ? name.slice(label.length) : ""));
    const values = partitions.map((partition) => partition.values[placed] ?? "");
    const key = keys[placed];
    const settings = key && /^\w+$/.test(key.name) && settingsOf(key, raws, values, listedAt);
    if (settings) {
      const name = foldName(key.name);
      for (const [setting, value] of Object.entries(settings)) properties[`projection.${name}.${setting}`] = value;
      template.push(`${label}\${${name}}`);
      placed++;
    } else if (names.every((name) => name === segment)) template.push(segment);
    else return undefined;
  }
  if (placed < keys.length || `${location}${first.join("/")}`.includes("${")) return undefined;
  return { ...properties, "storage.location.template": `${location}${template.join("/")}/` };
}

function settingsOf(
  key: Column,
  raws: readonly string[],
  values: readonly string[],
  now: number,
): Settings | undefined {
  const spelt = (print: (value: string) => string) => raws.every((raw, index) => raw === print(values[index] ?? ""));
  const distinct = [...new Set(values)].sort();
  if (key.type.kind === "int" || key.type.kind === "bigint") {
    const numbers = [...distinct.map(BigInt), ...(CALENDAR_RANGES.get(foldName(key.name)) ?? [])];
    const min = numbers.reduce((least, one) => (one < least ? one : least));
    const max = numbers.reduce((most, one) => (one > most ? one : most));
    const widths = CALENDAR_RANGES.has(foldName(key.name)) ? [2, 1] : [1, raws[0]?.length ?? 1];
    const digits = widths.find((width) => spelt((value) => value.padStart(width, "0")));
    if (digits && max - min < MAX_VALUES) {
      return { type: "integer", range: `${min},${max}`, ...(digits > 1 && { digits: String(digits) }) };
    }
  }
  if (!spelt((value) => value)) return undefined;
  if (key.type.kind === "date") {
    const last = distinct.at(-1) as string;
    const range = `${distinct[0]},${Date.parse(last) > now ? last : "NOW"}`;
    return { type: "date", format: "yyyy-MM-dd", range, interval: "1", "interval.unit": "DAYS" };
  }
  const listable = distinct.length <= MAX_VALUES && distinct.every((value) => /^[^, ]([^,]*[^, ])?$/.test(value));
  return listable ? { type: "enum", values: distinct.join(",") } : undefined;
}
