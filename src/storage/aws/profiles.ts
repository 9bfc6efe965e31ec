// Which AWS profile is in use, and whether DuckDB's `aws` extension can sign in with it as the SDK does.

import { UsageError } from "../../model/errors.ts";

type Section = Readonly<Record<string, string | undefined>>;

export interface Profile {
  readonly name: string;
  /** Its credentials come from a role, SSO or a program. */
  readonly temporary: boolean;
  /** What it does that DuckDB cannot, such as "asks for an MFA code". */
  readonly beyondDuckDB: string | undefined;
}

const TEMPORARY = ["role_arn", "sso_account_id", "credential_process", "login_session", "aws_session_token"];

/** What DuckDB looks for in ~/.aws/config alone. It looks for keys in ~/.aws/credentials alone. */
const CONFIG_ONLY = ["role_arn", "sso_account_id", "credential_process"];

/** A profile's sections in the two files. */
interface Sections {
  readonly config: Section;
  readonly credentials: Section;
}

async function sectionsOf(name: string): Promise<Sections | undefined> {
  const { loadSharedConfigFiles } = await import("@smithy/core/config");
  const { configFile, credentialsFile } = await loadSharedConfigFiles({ ignoreCache: true });
  if (!Object.hasOwn(configFile, name) && !Object.hasOwn(credentialsFile, name)) return undefined;
  return { config: configFile[name] ?? {}, credentials: credentialsFile[name] ?? {} };
}

export async function hasProfile(name: string): Promise<boolean> {
  return (await sectionsOf(name)) !== undefined;
}

/**
 * The profile that the SDK signs in with, where DuckDB has to be told of it. A profile that was asked for must exist:
 * both credential chains would otherwise go on to the machine's own role.
 */
export async function profileInUse(given: string | undefined): Promise<Profile | undefined> {
  const named = given || process.env.AWS_PROFILE;
  if (!named && process.env.AWS_ACCESS_KEY_ID && process.env.AWS_SECRET_ACCESS_KEY) return undefined;
  const name = named || "default";
  const sections = await sectionsOf(name);
  if (!sections) {
    if (name === "default") return undefined;
    throw new UsageError(
      `There is no AWS profile "${name}"; check --profile and AWS_PROFILE against \`aws configure list-profiles\`.`,
    );
  }
  const beyondDuckDB = await obstacle(sections);
  // DuckDB's default chain reads the default profile itself, but assumes no role from it.
  if (!named && !beyondDuckDB && !sections.config.role_arn) return undefined;
  const temporary = TEMPORARY.some((key) => sections.config[key] || sections.credentials[key]);
  return { name, temporary, beyondDuckDB };
}

async function obstacle({ config, credentials }: Sections): Promise<string | undefined> {
  const misplaced = CONFIG_ONLY.find((key) => credentials[key] && !config[key]);
  if (misplaced) return `reads ${misplaced} from the credentials file`;
  if (config.login_session) return "uses `aws login`";
  if (config.role_arn) return roleObstacle(config);
  return config.aws_access_key_id && !credentials.aws_access_key_id ? "reads keys from the config file" : undefined;
}

/** DuckDB reads only `role_arn` and `external_id`, and assumes the role with whatever its default chain finds. */
async function roleObstacle(role: Section): Promise<string | undefined> {
  if (role.mfa_serial) return "asks for an MFA code";
  if (role.web_identity_token_file) return "names a web identity token";
  if (!role.source_profile || (role.source_profile === "default" && (await chainFindsDefault()))) return undefined;
  return `assumes its role from the profile "${role.source_profile}"`;
}

async function chainFindsDefault(): Promise<boolean> {
  if (process.env.AWS_PROFILE || process.env.AWS_ACCESS_KEY_ID) return false;
  const sections = await sectionsOf("default");
  return sections !== undefined && !sections.config.role_arn && !(await obstacle(sections));
}
