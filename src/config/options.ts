/** One option. Its key in an `OptionSpecs` is camelCase; the flag, YAML key and variable are spelt from that. */
export interface OptionSpec {
  /** A `list` is a repeatable string; a `duration` such as `90s` or `3d` arrives as milliseconds, and a `size` as bytes. */
  readonly type: "string" | "boolean" | "integer" | "list" | "duration" | "size";
  /** A boolean that defaults to true is shown as `--no-x`, so say what turning it off does. */
  readonly describe: string;
  readonly choices?: readonly string[];
  /** As a user would type it. */
  readonly default?: string | number | boolean;
  /** What help calls the value: `REGEX`. */
  readonly value?: string;
  /** May be a local path. In the configuration file, a relative one starts at that file's folder. */
  readonly path?: true;
  /** The least an integer may be, if not 0. */
  readonly minimum?: number;
  /** The heading under which help shows it, if not "Options". */
  readonly group?: string;
}

export type OptionSpecs = Readonly<Record<string, OptionSpec>>;

interface ValueTypes {
  string: string;
  boolean: boolean;
  integer: number;
  list: string[];
  duration: number;
  size: number;
}

type Value<S extends OptionSpec> = S extends { choices: readonly (infer C)[] }
  ? S["type"] extends "list"
    ? C[]
    : C
  : ValueTypes[S["type"]];

export type Flags<O extends OptionSpecs> = {
  readonly [K in keyof O]: Value<O[K]> | (O[K] extends { default: unknown } ? never : undefined);
};

/** The configuration file in use. */
export interface ConfigFile {
  /** Absolute. */
  readonly path: string;
  /** A section that is not an option, such as `tables`, unchecked. */
  section(key: string): unknown;
  /** `glue-duckdb.yaml:12:5`, for a message about the value at this path. */
  placeOf(path: readonly PropertyKey[]): string;
}

/** An option that the user set, before it is converted. */
export interface Setting {
  readonly key: string;
  readonly origin: "flag" | "environment" | "file";
  /** For messages: `--max-age`, `GLUE_DUCKDB_MAX_AGE` or `glue-duckdb.yaml:3:1: maxAge`. */
  readonly place: string;
  /** One, or any number for a list. */
  readonly texts: readonly string[];
}

/** `maxAge` is `max-age`. */
export const flagName = (key: string) => key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);

/** What the configuration needs to know of a command. */
export interface CommandOptions<O extends OptionSpecs = OptionSpecs> {
  readonly name: string;
  readonly options: O;
}
