import { hash } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { AthenaClient } from "@aws-sdk/client-athena";
import type { GlueClient } from "@aws-sdk/client-glue";
import type { S3Client } from "@aws-sdk/client-s3";
import { explainAwsError, missingRegion } from "./errors.ts";
import { retryStrategy } from "./retries.ts";
import {
  type AwsOptions,
  givenClient,
  resolveSettings,
  type Service,
  type ServiceSettings,
  stsEndpoint,
  uploadChecksums,
} from "./settings.ts";
import { shortcuts } from "./shortcut.ts";
import { askCaller, type Credentials, credentialChain, quietly } from "./sign-in.ts";
import { openTransport } from "./transport.ts";

export const DEFAULT_CONCURRENCY = 64;
/** S3 answers in any region with the bucket's own, so it needs none to be set. */
const FIRST_S3_REGION = "us-east-1";

type SdkClient = GlueClient | S3Client | AthenaClient;

/** The clients of one run. Nothing is loaded or resolved until it is asked for. */
export interface Aws {
  readonly options: AwsOptions;
  /** Aborted by `close` and by the caller's signal. Give it to `send` as `abortSignal`. */
  readonly signal: AbortSignal;
  settings(service: Service): Promise<ServiceSettings>;
  glue(region?: string): Promise<GlueClient>;
  s3(region?: string): Promise<S3Client>;
  athena(): Promise<AthenaClient>;
  /** Makes a request of a kind that is made often, at less cost than `client.send` alone. */
  readonly call: ReturnType<typeof shortcuts>;
  /** Signs in, or gives the credentials of the last time while they hold. Throws where there are none. */
  credentials(service: Service): Promise<Credentials>;
  /** The account of Glue's credentials, where it can be learnt. Long-lived keys cost one request to STS for it. */
  account(): Promise<string | undefined>;
  /** A hash that differs between identities, regions and endpoints. Throws where there are no credentials. */
  scope(): Promise<string>;
  close(): void;
}

export function createAws(options: AwsOptions = {}, callerSignal?: AbortSignal): Aws {
  const closing = new AbortController();
  const signal = callerSignal ? AbortSignal.any([callerSignal, closing.signal]) : closing.signal;
  setMaxListeners(0, signal);
  const owned: SdkClient[] = [];
  signal.addEventListener("abort", () => {
    for (const client of owned.splice(0)) client.destroy();
  });
  const made = new Map<string, Promise<unknown>>();

  function once<T>(key: string, make: () => Promise<T>): Promise<T> {
    if (!made.has(key)) made.set(key, make());
    return made.get(key) as Promise<T>;
  }

  const settings = (service: Service) => once(service, () => resolveSettings(service, options));

  const transport = () => once("transport", () => openTransport(options, signal));

  /** One chain for all clients, so that a role is assumed or a helper program run only once. */
  const defaultChain = () =>
    once("credentials", async () => credentialChain(options, (await settings("glue")).region, await transport()));

  async function credentialsFor(service: Service) {
    const given = givenClient(service, options)?.config.credentials;
    const other = (options.glueClient ?? options.s3Client)?.config.credentials;
    return given ?? options.credentials ?? other ?? defaultChain();
  }

  async function configFor(service: Service, region: string) {
    const { endpoint, maxAttempts } = await settings(service);
    return {
      region,
      endpoint,
      ignoreConfiguredEndpointUrls: true,
      cacheEndpoints: true,
      profile: options.profile,
      credentials: await credentialsFor(service),
      retryStrategy: retryStrategy(maxAttempts, signal),
      requestHandler: await transport(),
    };
  }

  async function clientFor<Client extends SdkClient>(
    service: Service,
    wanted: string | undefined,
    given: Client | undefined,
    make: (config: Awaited<ReturnType<typeof configFor>>) => Promise<Client>,
  ): Promise<Client> {
    const home = (await settings(service)).region;
    const region = wanted ?? home ?? (service === "s3" ? FIRST_S3_REGION : undefined);
    if (!region) throw missingRegion();
    if (given && region === home) return given;
    return once(`${service} ${region}`, async () => {
      const client = await make(await configFor(service, region));
      owned.push(client);
      return client;
    });
  }

  async function credentials(service: Service): Promise<Credentials> {
    try {
      const source = await credentialsFor(service);
      return typeof source === "function" ? await source() : source;
    } catch (error) {
      throw explainAwsError(error, { action: "Signing in", resource: "AWS" });
    }
  }

  const callerOf = (service: Service, keys: Credentials) =>
    once(`caller ${keys.accessKeyId}`, async () => {
      const own = await settings(service);
      const endpoint = await stsEndpoint(options);
      // Keys for some other store are not shown to AWS.
      if (own.endpoint && !endpoint) return undefined;
      const region = own.region ?? FIRST_S3_REGION;
      return askCaller({ region, endpoint, credentials: keys, requestHandler: await transport() }, signal);
    });

  async function identityFor(service: Service) {
    const keys = await credentials(service);
    // A role gets new keys in every process, so STS is asked which role it is. Other keys stand for themselves.
    const caller = keys.accountId && keys.expiration ? await callerOf(service, keys) : undefined;
    const who = caller ? { ...caller, profile: options.profile ?? process.env.AWS_PROFILE } : keys.accessKeyId;
    const { region, endpoint } = await settings(service);
    return [who, region, endpoint];
  }

  return {
    options,
    signal,
    settings,
    credentials,
    call: shortcuts(signal, (client) => owned.includes(client as SdkClient)),
    glue: (region) =>
      clientFor("glue", region, options.glueClient, async (config) => {
        const { GlueClient } = await import("@aws-sdk/client-glue");
        return quietly(() => new GlueClient(config));
      }),
    s3: (region) =>
      clientFor("s3", region, options.s3Client, async (config) => {
        const { S3Client } = await import("@aws-sdk/client-s3");
        const forcePathStyle = config.endpoint !== undefined;
        const requestChecksumCalculation = await uploadChecksums(config.endpoint, options.profile);
        return quietly(() => new S3Client({ ...config, forcePathStyle, requestChecksumCalculation }));
      }),
    athena: () =>
      clientFor("athena", undefined, undefined, async (config) => {
        const { AthenaClient } = await import("@aws-sdk/client-athena");
        return quietly(() => new AthenaClient(config));
      }),
    async account() {
      const keys = await credentials("glue");
      return keys.accountId ?? (await callerOf("glue", keys))?.account;
    },
    async scope() {
      try {
        const identities = [await identityFor("glue"), await identityFor("s3")];
        return hash("sha256", JSON.stringify(identities));
      } catch (error) {
        throw explainAwsError(error, { action: "Signing in", resource: "AWS" });
      }
    },
    close: () => closing.abort(),
  };
}
