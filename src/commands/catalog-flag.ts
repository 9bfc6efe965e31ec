import type { OptionSpecs } from "../config/options.ts";
import { buildCommand } from "./build.ts";
import type { Invocation } from "./command.ts";

export const catalogFlag = {
  catalog: { type: "string", path: true, value: "FILE", describe: "A built catalog; by default, the build's --out" },
} as const satisfies OptionSpecs;

export function catalogPathOf({
  flags,
  settingsOf,
}: Pick<Invocation<typeof catalogFlag>, "flags" | "settingsOf">): string {
  return flags.catalog ?? settingsOf(buildCommand).flags.out;
}
