import { flagName, type OptionSpecs, type Setting } from "../config/options.ts";
import { absolutePath } from "../config/settings.ts";
import { parseBoolean } from "../config/values.ts";
import { UsageError } from "../model/errors.ts";
import { holdsAwsKeys } from "../model/location.ts";
import { PROXY_VARIABLES } from "../storage/aws/network.ts";

/** What a scheduler on this machine has to run. It inherits nothing from the user's shell. */
export interface RebuildCommand {
  readonly folder: string;
  readonly environment: readonly (readonly [name: string, value: string])[];
  readonly words: readonly string[];
}

/** These say where and as whom to connect. No variable but these is ever copied. */
const COPIED_VARIABLES = [
  "AWS_PROFILE",
  "AWS_REGION",
  "AWS_DEFAULT_REGION",
  "AWS_CONFIG_FILE",
  "AWS_SHARED_CREDENTIALS_FILE",
  "AWS_ROLE_ARN",
  "AWS_WEB_IDENTITY_TOKEN_FILE",
  "AWS_EC2_METADATA_DISABLED",
  "AWS_ENDPOINT_URL",
  "AWS_ENDPOINT_URL_GLUE",
  "AWS_ENDPOINT_URL_S3",
  "AWS_ENDPOINT_URL_STS",
  "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
  "AWS_USE_FIPS_ENDPOINT",
  "AWS_USE_DUALSTACK_ENDPOINT",
  "AWS_REQUEST_CHECKSUM_CALCULATION",
  "AWS_CA_BUNDLE",
  ...PROXY_VARIABLES,
  "NO_PROXY",
  "no_proxy",
  "NODE_EXTRA_CA_CERTS",
  "XDG_CACHE_HOME",
  "FLOWFILE_DB_PATH",
  "FLOWFILE_STORAGE_DIR",
  "FLOWFILE_MODE",
];

/** The proxy variables that are left out of a schedule. A proxy's address may lack its `http://`. */
export function proxiesWithLogin(environment: CurrentProcess["environment"]): string[] {
  return PROXY_VARIABLES.filter((name) => environment[name]?.includes("@"));
}

/** Refuses a URL with a user name, a password or a query, which may hold a token, without showing them. */
export function assertNoPassword(place: string, text: string): void {
  if (/^\s*https?:\/\/([^/]*@|.*\?)/i.test(text) || holdsAwsKeys(text)) {
    throw new UsageError(
      `${place} holds a URL with a query, user name or password, which a schedule must not store; take them out.`,
    );
  }
}

function flagWords({ key, texts, place }: Setting, options: OptionSpecs, folder: string): string[] {
  const spec = options[key];
  const flag = flagName(key);
  if (spec?.type === "boolean") return [parseBoolean(texts.at(-1) ?? "") ? `--${flag}` : `--no-${flag}`];
  return texts.flatMap((text) => {
    assertNoPassword(place, text);
    const value = spec?.path ? absolutePath(text, folder) : text;
    return value.startsWith("-") ? [`--${flag}=${value}`] : [`--${flag}`, value];
  });
}

interface CurrentProcess {
  /** Node, its own arguments and our script. */
  readonly program: readonly string[];
  readonly folder: string;
  readonly environment: Readonly<Record<string, string | undefined>>;
  readonly configPath: string | undefined;
}

/** The build as it would run now. The file is read afresh by each run; flags and variables are fixed here. */
export function rebuildCommand(given: readonly Setting[], options: OptionSpecs, here: CurrentProcess): RebuildCommand {
  const { program, folder, configPath } = here;
  const flags = given
    .filter(({ origin }) => origin !== "file")
    .flatMap((setting) => flagWords(setting, options, folder));
  const words = [...program, "build", ...(configPath ? ["--config", configPath] : []), ...flags];
  const withheld = proxiesWithLogin(here.environment);
  const environment = COPIED_VARIABLES.filter((name) => !withheld.includes(name)).flatMap((name) => {
    const value = here.environment[name];
    assertNoPassword(name, value ?? "");
    return value ? [[name, value] as const] : [];
  });
  for (const text of [folder, ...words, ...environment.flat()]) assertOneLine(text);
  return { folder, environment, words };
}

export function assertOneLine(text: string): void {
  if (/\p{Cc}/u.test(text)) {
    throw new UsageError(
      `${JSON.stringify(text)} holds a line break or another control character, which a schedule cannot; rename it, or move it into glue-duckdb.yaml.`,
    );
  }
}
