import type { ErrorCode } from "../../model/error-codes.ts";
import { CatalogError, messageOf } from "../../model/errors.ts";

/** What was tried, in IAM's words: `s3:ListBucket` on `s3://logs/web/`. */
export interface AwsCall {
  readonly action: string;
  readonly resource: string;
}

interface Explanation {
  readonly code: ErrorCode;
  /** Tried on the error's name, its system code and its HTTP status. */
  readonly signs: RegExp;
  readonly explain: (call: AwsCall, detail: string) => string;
}

const SET_CREDENTIALS = "Set AWS_PROFILE or --profile, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";

/** The first that fits is used. */
const EXPLANATIONS: readonly Explanation[] = [
  {
    code: "aborted",
    signs: /^AbortError$/,
    explain: ({ action, resource }) => `${action} on ${resource} was cancelled.`,
  },
  {
    code: "missing-credentials",
    signs: /^(Credentials|Token)ProviderError$/,
    explain: (_, detail) => `No AWS credentials (${detail}). ${SET_CREDENTIALS}; for SSO, run "aws sso login".`,
  },
  {
    code: "invalid-credentials",
    signs: /^(ExpiredToken|Invalid(AccessKeyId|ClientTokenId|Signature|Token)|SignatureDoesNot|UnrecognizedClient)/,
    explain: (_, detail) => `AWS refused the credentials as wrong or expired (${detail}). ${SET_CREDENTIALS}.`,
  },
  {
    code: "clock-skew",
    signs: /^RequestTimeTooSkewed$/,
    explain: (_, detail) => `AWS refused the request's time (${detail}). Correct this machine's clock.`,
  },
  {
    code: "archived-object",
    signs: /^InvalidObjectState$/,
    explain: ({ resource }) => `${resource} is archived and cannot be read. Restore it first.`,
  },
  {
    code: "access-denied",
    signs: /^(AccessDenied|403$)/,
    explain: ({ action, resource }, detail) =>
      `Access to ${resource} is denied (${detail}). Allow ${action} for this identity` +
      `${action.startsWith("s3:") ? "; a requester-pays bucket also needs --requester-pays" : ""}.`,
  },
  {
    code: "not-found",
    signs: /^(EntityNotFound|NoSuch|404$)/,
    explain: ({ resource }, detail) =>
      `${resource} was not found (${detail}). Check the name, the account and the region.`,
  },
  {
    code: "throttled",
    signs: /^(Throttl|SlowDown|TooManyRequests|RequestLimitExceeded|429$)/,
    explain: ({ action, resource }, detail) =>
      `AWS kept throttling ${action} on ${resource} (${detail}). Lower --concurrency, or try again later.`,
  },
  {
    code: "unreachable",
    signs: /^(TimeoutError|E(CONN|PIPE|TIMEDOUT|NOTFOUND|AI_AGAIN|HOSTUNREACH|NETUNREACH))/,
    explain: ({ action, resource }, detail) =>
      `${action} on ${resource} got no answer (${detail}). Check the network, any proxy, the region and the endpoint URL.`,
  },
  {
    code: "unreachable",
    signs: /SELF_SIGNED_CERT|^UNABLE_TO_(GET_ISSUER_CERT|VERIFY_LEAF)/,
    explain: ({ action, resource }, detail) =>
      `${action} on ${resource} met a certificate that is not trusted (${detail}). Set AWS_CA_BUNDLE to your network's certificates.`,
  },
];

export function missingRegion(): CatalogError {
  return new CatalogError("missing-region", "No AWS region. Set AWS_REGION, or pass --region or --profile.");
}

/** Turns whatever the SDK threw into one line that says what to do. */
export function explainAwsError(error: unknown, call: AwsCall): CatalogError {
  if (error instanceof CatalogError) return error;
  const { name, code, $metadata } = Object(error) as {
    name?: string;
    code?: string;
    $metadata?: { httpStatusCode?: number };
  };
  // Only the first line: a signature error goes on to quote the request, session token included.
  const detail = messageOf(error).split("\n")[0]?.trim().replace(/\.$/, "") || code || String(name);
  if (detail === "Region is missing") return missingRegion();
  const signs = [name, code, $metadata?.httpStatusCode].map(String);
  const known = EXPLANATIONS.find((explanation) => signs.some((sign) => explanation.signs.test(sign)));
  const message = known?.explain(call, detail) ?? `${call.action} on ${call.resource} failed (${name}: ${detail}).`;
  return new CatalogError(known?.code ?? "aws-error", message, { cause: error });
}
