import { setTimeout as sleep } from "node:timers/promises";
import type { S3ClientConfig } from "@aws-sdk/client-s3";

const THROTTLED = { attempts: 12, firstDelay: 100 };
const TRANSIENT = { attempts: 7, firstDelay: 50 };
const LONGEST_DELAY = 20_000;

/** Glue sends these with status 400, so the SDK takes them for the caller's fault. */
const GLUE_TRANSIENT = new Set(["OperationTimeoutException", "FederationSourceRetryableException"]);

const token = (retries: number) => ({ getRetryCount: () => retries, getRetryDelay: () => 0 });

/**
 * Exponential backoff with full jitter, counted for each request alone. The SDK's standard strategy draws on one
 * budget per client, which a few dozen parallel requests drain in one throttled second; all later ones then fail.
 */
export function retryStrategy(maxAttempts: number | undefined, signal: AbortSignal): S3ClientConfig["retryStrategy"] {
  return {
    acquireInitialRetryToken: async () => token(0),
    async refreshRetryTokenForRetry(previous, { errorType, error }) {
      const transient = errorType === "TRANSIENT" || GLUE_TRANSIENT.has(error?.name ?? "");
      const policy = errorType === "THROTTLING" ? THROTTLED : transient ? TRANSIENT : undefined;
      const retries = previous.getRetryCount();
      if (!policy || retries + 1 >= (maxAttempts ?? policy.attempts)) throw error;
      await sleep(Math.random() * Math.min(policy.firstDelay * 2 ** retries, LONGEST_DELAY), undefined, { signal });
      return token(retries + 1);
    },
    recordSuccess() {},
  };
}
