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

async function knownProfiles(): Promise<Readonly<Record<string, Section | undefined>>> {
  const { parseKnownFiles } = await import("@smithy/core/config");
  return parseKnownFiles({ ignoreCache: true });
}

export async function hasProfile(name: string): Promise<boolean> {
  return Object.hasOwn(await knownProfiles(), name);
}

/**
 * The profile that the SDK signs in with, where DuckDB has to be told of it. A profile that was asked for must exist:
 * both credential chains would otherwise go on to the machine's own role.
 */
export async function profileInUse(given: string | undefined): Promise<Profile | undefined> {
  const named = given || process.env.AWS_PROFILE;
  if (!named && process.env.AWS_ACCESS_KEY_ID && process.env.AWS_SECRET_ACCESS_KEY) return undefined;
  const profiles = await knownProfiles();
  const name = named || "default";
  const section = Object.hasOwn(profiles, name) ? profiles[name] : undefined;
  if (!section && name !== "default") {
    throw new UsageError(
      `There is no AWS profile "${name}"; check --profile and AWS_PROFILE against \`aws configure list-profiles\`.`,
    );
  }
  // DuckDB's default chain reads the default profile itself, unless that names a role or a console login.
  if (!section || (!named && !section.role_arn && !section.login_session)) return undefined;
  return {
    name,
    temporary: TEMPORARY.some((key) => section[key]),
    beyondDuckDB: obstacle(section, profiles.default),
  };
}

/** DuckDB reads only `role_arn` and `external_id`, and assumes the role with whatever its default chain finds. */
function obstacle(section: Section, defaultSection: Section | undefined): string | undefined {
  if (section.login_session) return "uses `aws login`";
  if (!section.role_arn) return undefined;
  if (section.mfa_serial) return "asks for an MFA code";
  if (section.web_identity_token_file) return "names a web identity token";
  const { AWS_PROFILE, AWS_ACCESS_KEY_ID } = process.env;
  const chainFindsDefault = !AWS_PROFILE && !AWS_ACCESS_KEY_ID && !defaultSection?.role_arn;
  if (!section.source_profile || (section.source_profile === "default" && chainFindsDefault)) return undefined;
  return `assumes its role from the profile "${section.source_profile}"`;
}
