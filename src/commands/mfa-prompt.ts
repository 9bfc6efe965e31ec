import { CatalogError } from "../model/errors.ts";
import { printable } from "./print.ts";
import { withoutProgress } from "./progress.ts";

/** The library's option that asks on the terminal for an MFA code. */
export function mfaPrompt(signal: AbortSignal) {
  return { mfaCodeProvider: (serial: string) => askMfaCode(serial, signal) };
}

/** It asks on stderr, so stdout may be a pipe. */
async function askMfaCode(serial: string, signal: AbortSignal): Promise<string> {
  if (!process.stdin.isTTY) {
    throw new CatalogError(
      "missing-credentials",
      `The profile needs a code from the MFA device ${serial}, and there is no terminal to ask on; ` +
        "run this in one, or use a profile without mfa_serial.",
    );
  }
  const { createInterface } = await import("node:readline/promises");
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  try {
    return (await withoutProgress(() => terminal.question(`MFA code for ${printable(serial)}: `, { signal }))).trim();
  } finally {
    terminal.close();
  }
}
