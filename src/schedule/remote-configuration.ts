import type { OptionSpecs, Setting } from "../config/options.ts";
import { readDeclarations } from "../discover/sources/declared/declarations.ts";
import type { DeclaredTables } from "../discover/sources/source-kinds.ts";
import { UsageError } from "../model/errors.ts";
import { isS3 } from "../model/location.ts";
import { assertNoPassword } from "./rebuild-command.ts";

/** These concern this machine alone. In CodeBuild the role gives the identity, and no cache outlives a run. */
const OMITTED_OPTIONS = new Set(["out", "profile", "cacheDir"]);
const LOCAL_ONLY_OPTIONS = new Set(["flowfile", "versioned"]);

const needsThisMachine = (place: string) =>
  new UsageError(`${place} needs this machine's files, which CodeBuild lacks; remove it, or use s3:// locations.`);

/** The content of a glue-duckdb.yaml that makes the same build on a machine that has none of our files. */
export function remoteConfiguration(
  build: { readonly given: readonly Setting[]; readonly flags: Readonly<Record<string, unknown>> },
  options: OptionSpecs,
  declared: DeclaredTables | undefined,
  perTable: unknown,
): Record<string, unknown> {
  const entries = build.given
    .filter(({ key }) => !OMITTED_OPTIONS.has(key))
    .map(({ key, place, texts }) => {
      const spec = options[key];
      for (const text of texts) assertNoPassword(place, text);
      const isLocal = spec?.path
        ? texts.some((text) => !/^s3[an]?:\/\//.test(text))
        : LOCAL_ONLY_OPTIONS.has(key) && build.flags[key];
      if (isLocal) throw needsThisMachine(place);
      return [key, spec?.type === "duration" || spec?.type === "size" ? texts.at(-1) : build.flags[key]];
    });
  const local = declared && readDeclarations(declared).find(({ location }) => !isS3(location));
  if (local) throw needsThisMachine(`The table ${local.database}.${local.name}`);
  return { ...Object.fromEntries(entries), tables: declared?.section, perTable };
}
