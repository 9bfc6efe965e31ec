import type { GlueClient } from "@aws-sdk/client-glue";
import type { S3Client, S3ClientConfig } from "@aws-sdk/client-s3";
import { UsageError } from "../../model/errors.ts";

/** Whatever is left out comes from the SDK's usual chain: the environment, then the shared files. */
export interface AwsOptions {
  readonly region?: string;
  readonly profile?: string;
  /** For Glue and S3 alike. A custom S3 endpoint means path-style addressing. */
  readonly endpointUrl?: string;
  readonly requesterPays?: boolean;
  readonly credentials?: S3ClientConfig["credentials"];
  /** Gives the code of the MFA device that a profile's `mfa_serial` names. */
  readonly mfaCodeProvider?: (serial: string) => Promise<string>;
  /** Used as it is, and never closed. It also lends its settings to clients for other regions. */
  readonly glueClient?: GlueClient;
  readonly s3Client?: S3Client;
  /** The most S3 requests in flight, over all tables. */
  readonly concurrency?: number;
  /** Milliseconds of silence, before or within a response, after which a request is tried again. */
  readonly requestTimeout?: number;
  readonly maxAttempts?: number;
}

export type Service = "glue" | "s3" | "athena";

/** The caller's own client for a service. */
export function givenClient(service: Service, options: AwsOptions): GlueClient | S3Client | undefined {
  return service === "athena" ? undefined : options[`${service}Client`];
}

/** One service's settings, resolved without loading its client. */
export interface ServiceSettings {
  readonly region: string | undefined;
  readonly endpoint: string | undefined;
  readonly maxAttempts: number | undefined;
}

/** A setting under the first of its environment variables that is set, or else in the profile. */
export async function setting(profile: string | undefined, variables: string[], name: string, service?: string) {
  const { loadConfig } = await import("@smithy/core/config");
  const value = await loadConfig<string>(
    {
      environmentVariableSelector: (env) => variables.map((variable) => env[variable]).find(Boolean),
      configFileSelector: (section, file) =>
        file?.[`services.${section.services}`]?.[`${service}.${name}`] ?? section[name],
      default: "",
    },
    { profile },
  )();
  return value || undefined;
}

/** The SDK reads configured endpoints itself, but from AWS_PROFILE's section even when given another profile. */
async function configuredEndpoint(service: Service | "sts", profile: string | undefined) {
  const ignore = await setting(profile, ["AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"], "ignore_configured_endpoint_urls");
  if (ignore === "true") return undefined;
  return setting(profile, [`AWS_ENDPOINT_URL_${service.toUpperCase()}`, "AWS_ENDPOINT_URL"], "endpoint_url", service);
}

async function configuredRegion(profile: string | undefined): Promise<string | undefined> {
  const { loadConfig, NODE_REGION_CONFIG_OPTIONS, NODE_REGION_CONFIG_FILE_OPTIONS } = await import(
    "@smithy/core/config"
  );
  return loadConfig(
    {
      ...NODE_REGION_CONFIG_OPTIONS,
      // The AWS CLI's variable, which this SDK ignores.
      environmentVariableSelector: (env) => env.AWS_REGION || env.AWS_DEFAULT_REGION || undefined,
    },
    { ...NODE_REGION_CONFIG_FILE_OPTIONS, profile },
  )().catch(() => undefined);
}

async function ownEndpoint(client: GlueClient | S3Client | undefined): Promise<string | undefined> {
  const url = await client?.config.endpoint?.();
  return url && `${url.protocol}//${url.hostname}${url.port ? `:${url.port}` : ""}${url.path.replace(/\/$/, "")}`;
}

/** The endpoint is written into outputs, so it must hold no password. Nor may this message repeat one. */
function checked(endpoint: string | undefined): string | undefined {
  if (endpoint === undefined) return undefined;
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search) return endpoint;
  throw new UsageError(
    "The endpoint (--endpoint-url or AWS_ENDPOINT_URL) must be an http or https URL with no user, password or " +
      "query, such as http://localhost:9000.",
  );
}

export async function resolveSettings(service: Service, options: AwsOptions): Promise<ServiceSettings> {
  const { profile } = options;
  const given = givenClient(service, options);
  const configured = () => configuredEndpoint(service, profile);
  // `endpointUrl` often names a store that has no Athena, so Athena's own setting comes first.
  const endpoint =
    service === "athena"
      ? ((await configured()) ?? options.endpointUrl)
      : ((await ownEndpoint(given)) ?? options.endpointUrl ?? (await configured()));
  return {
    region: (await given?.config.region()) ?? options.region ?? (await configuredRegion(profile)),
    endpoint: checked(endpoint),
    maxAttempts:
      options.maxAttempts ?? (Number(await setting(profile, ["AWS_MAX_ATTEMPTS"], "max_attempts")) || undefined),
  };
}

/** STS's own endpoint, or else the one that was given for everything. */
export async function stsEndpoint(options: AwsOptions): Promise<string | undefined> {
  return checked((await configuredEndpoint("sts", options.profile)) ?? options.endpointUrl);
}

/** Many S3-compatible stores reject the checksum that the SDK adds to uploads. The user's own setting rules. */
export async function uploadChecksums(endpoint: string | undefined, profile: string | undefined) {
  const chosen = await setting(profile, ["AWS_REQUEST_CHECKSUM_CALCULATION"], "request_checksum_calculation");
  return endpoint && !chosen ? ("WHEN_REQUIRED" as const) : undefined;
}
