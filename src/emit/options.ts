import { UsageError } from "../model/errors.ts";

/** What shapes the generated SQL. */
export interface EmitOptions {
  /** False leaves out `_partition_time`, and the macro's `since` and `until`. */
  readonly partitionTime?: boolean;
  /** Read `s3://BUCKET/KEY` from `PROXY/BUCKET/KEY`. */
  readonly proxy?: string;
  /** False leaves the S3 secrets out of the set-up. */
  readonly secrets?: boolean;
  /** The AWS profile that DuckDB reads S3 as. */
  readonly profile?: string;
}

/** Paths are appended to a proxy's URL and stored in the output, so it may have no query and no credential. */
export function checkProxy(proxy: string | undefined): void {
  if (proxy === undefined) return;
  const url = URL.canParse(proxy) ? new URL(proxy) : undefined;
  if (url && /^https?:\/\/[^\s?#]+$/.test(proxy) && !url.username && !url.password) return;
  // The value stays out of the message, since it may hold a password.
  throw new UsageError(
    "--proxy takes an http or https URL with no user, password, query or fragment, such as http://localhost:3203/.",
  );
}
