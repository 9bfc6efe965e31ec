import type { S3Client, S3ClientConfig } from "@aws-sdk/client-s3";
import { profileInUse } from "./profiles.ts";
import type { AwsOptions } from "./settings.ts";
import type { Transport } from "./transport.ts";

export type Credentials = Awaited<ReturnType<S3Client["config"]["credentials"]>>;

/** Who some credentials belong to. */
export interface Caller {
  readonly account: string;
  /** The unique id of the user or role. It is the same for every session of a role. */
  readonly principal: string;
}

/** A network with no way to STS costs a run this long, and then its cache is scoped by the keys themselves. */
const CALLER_TIMEOUT = 2000;

/** On Node 20 the SDK's first client prints a notice about future releases, and a library must print nothing. */
export function quietly<T>(make: () => T): T {
  const variable = "AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED";
  if (variable in process.env) return make();
  process.env[variable] = "true";
  try {
    return make();
  } finally {
    delete process.env[variable];
  }
}

/** The SDK's credential chain, with its STS and SSO requests going the same way as all others. */
export async function credentialChain(
  { profile, mfaCodeProvider }: AwsOptions,
  region: string | undefined,
  requestHandler: Transport,
) {
  const { defaultProvider } = await import("@aws-sdk/credential-provider-node");
  await profileInUse(profile);
  // The SDK makes its STS and SSO clients later, out of our reach, but prints its notice only for the first client.
  const { emitWarningIfUnsupportedVersion } = await import("./sdk-core.ts");
  quietly(() => emitWarningIfUnsupportedVersion(process.version));
  return defaultProvider({
    profile,
    mfaCodeProvider,
    // SSO reads only this one. A region here would override the profile's `sso_region`.
    clientConfig: { requestHandler, profile },
    // A profile's web identity reads only this one.
    parentClientConfig: { requestHandler, profile, region },
  });
}

type CallerConfig = Pick<S3ClientConfig, "credentials" | "requestHandler"> & { region: string; endpoint?: string };

/** Asks STS, which needs no permission. Nothing where it does not answer. */
export async function askCaller(config: CallerConfig, signal: AbortSignal): Promise<Caller | undefined> {
  const { STSClient, GetCallerIdentityCommand } = await import("@aws-sdk/client-sts");
  const client = quietly(() => new STSClient({ ...config, maxAttempts: 1, ignoreConfiguredEndpointUrls: true }));
  const abortSignal = AbortSignal.any([signal, AbortSignal.timeout(CALLER_TIMEOUT)]);
  const answer = await client.send(new GetCallerIdentityCommand(), { abortSignal }).catch(() => undefined);
  client.destroy();
  if (!answer?.Account || !answer.UserId) return undefined;
  const isRole = answer.Arn?.includes(":assumed-role/");
  return { account: answer.Account, principal: isRole ? answer.UserId.replace(/:.*/, "") : answer.UserId };
}
