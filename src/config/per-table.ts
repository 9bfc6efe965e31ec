import { UsageError } from "../model/errors.ts";
import { isObject } from "../model/json.ts";
import type { PerTable } from "../model/per-table.ts";
import { suggestion } from "./nearest.ts";
import type { ConfigFile, OptionSpec, OptionSpecs } from "./options.ts";
import { convert, parseBoolean } from "./values.ts";

const SECTION = "perTable";

/** The file's `perTable` section. Each table may set the options in `specs`, whose values read as those of flags do. */
export function perTableOf(config: ConfigFile | undefined, specs: OptionSpecs): PerTable | undefined {
  const section = config?.section(SECTION);
  if (!config || section === undefined) return undefined;
  const placeOf = (...path: string[]) => `${config.placeOf([SECTION, ...path])}: ${[SECTION, ...path].join(".")}`;
  const keys = Object.keys(specs);

  function choiceOf(table: string, key: string, value: unknown): unknown {
    const place = placeOf(table, key);
    if (!keys.includes(key)) {
      throw new UsageError(`${place} is not a known key; ${suggestion(key, keys, `use one of: ${keys.join(", ")}`)}`);
    }
    if (value === null) return undefined;
    if (typeof value === "object") throw new UsageError(`${place} should be one plain value.`);
    const spec = specs[key] as OptionSpec;
    const isOff = spec.type === "duration" && parseBoolean(String(value)) === false;
    return isOff ? 0 : convert(spec, { place, texts: [String(value)] });
  }

  function choicesOf(table: string, choices: unknown) {
    if (!isObject(choices)) throw new UsageError(`${placeOf(table)} should hold indented lines of "key: value".`);
    return Object.fromEntries(Object.entries(choices).map(([key, value]) => [key, choiceOf(table, key, value)]));
  }

  if (!isObject(section)) throw new UsageError(`${placeOf()} should hold a line "database.table:" for each table.`);
  return Object.fromEntries(
    Object.entries(section).map(([table, choices]) => [table, choicesOf(table, choices ?? {})]),
  );
}
