import type { S3ClientConfig } from "@aws-sdk/client-s3";
import { networkSettings } from "./network.ts";
import type { AwsOptions } from "./settings.ts";

const DEFAULT_REQUEST_TIMEOUT = 30_000;
const LONGEST_CONNECT = 10_000;

/** What an SDK client takes as its `requestHandler`: a handler, or the options of one. */
export type Transport = NonNullable<S3ClientConfig["requestHandler"]>;

/** How every client of a run reaches AWS. Its connections end when `signal` is aborted. */
export async function openTransport(options: AwsOptions, signal: AbortSignal): Promise<Transport> {
  const timeout = options.requestTimeout ?? DEFAULT_REQUEST_TIMEOUT;
  // `socketTimeout` throws and lasts until the body ends; `requestTimeout` would stop at the headers.
  const timeouts = { connectionTimeout: Math.min(timeout, LONGEST_CONNECT), socketTimeout: timeout };
  // Callers bound their own requests. A queue for sockets would count towards the timeouts.
  const agent = { keepAlive: true, maxSockets: Number.POSITIVE_INFINITY };
  const network = await networkSettings(options.profile);
  if (!network.caBundle && !network.proxyFor) return { ...timeouts, httpAgent: agent, httpsAgent: agent };
  const { proxyingHandler } = await import("./proxying-handler.ts");
  return proxyingHandler(network, { timeouts, agent, signal });
}
