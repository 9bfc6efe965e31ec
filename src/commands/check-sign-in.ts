import { UsageError } from "../model/errors.ts";

/** For the flags that `setup` and `superset` share. */
export function checkSignIn({ secrets, withKeys }: { secrets: boolean; withKeys: boolean | undefined }): void {
  if (withKeys && !secrets) {
    throw new UsageError("--with-keys fills the secrets that --no-secrets leaves out; give one.");
  }
}
