import type { ErrorCode } from "./error-codes.ts";
/** A fault that users can act on. The message names the object, the cause and the next step. */
export class CatalogError extends Error {
  override readonly name: string = "CatalogError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** A table that we cannot read correctly. It is skipped with this reason, and the build still succeeds. */
export class UnsupportedError extends CatalogError {
  override readonly name = "UnsupportedError";
}

/** A wrong flag, setting or argument. */
export class UsageError extends CatalogError {
  override readonly name = "UsageError";

  constructor(message: string, options?: ErrorOptions) {
    super("usage", message, options);
  }
}

/** The message of anything thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
