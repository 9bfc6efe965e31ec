import type { OptionSpecs } from "../config/options.ts";
import { UsageError } from "../model/errors.ts";
import { buildCommand } from "./build.ts";
import type { Invocation } from "./command.ts";

export const catalogFlag = {
  catalog: { type: "string", path: true, value: "FILE", describe: "A built catalog; by default, the build's --out" },
} as const satisfies OptionSpecs;

export function catalogPathOf({
  flags,
  settingsOf,
}: Pick<Invocation<typeof catalogFlag>, "flags" | "settingsOf">): string {
  const path = flags.catalog ?? settingsOf(buildCommand).flags.out;
  if (path === undefined) throw new UsageError("No catalog is named; give --catalog the file that `build` wrote.");
  return path;
}
