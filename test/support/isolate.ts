import { join } from "node:path";
import { CREDENTIALS, DEFAULT_REGION } from "./fake-aws/settings.ts";

/** Keeps this process and its children from a real account and from the user's cache. `home` is an empty folder. */
export function isolate(home) {
  for (const variable of Object.keys(process.env)) {
    if (/^(AWS_|GLUE_DUCKDB_|FLOWFILE_|(https?|all|no)_proxy$)/i.test(variable)) delete process.env[variable];
  }
  Object.assign(process.env, {
    AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey,
    AWS_REGION: DEFAULT_REGION,
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_CONFIG_FILE: join(home, "aws-config"),
    AWS_SHARED_CREDENTIALS_FILE: join(home, "aws-credentials"),
    XDG_CACHE_HOME: join(home, "cache"),
  });
}
