import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { BUILT_CLI } from "../../support/cli.ts";

/** Makes the built CLI the program `glue-duckdb` in `folder`. Gives a PATH that starts there, and then has `others`. */
export function withCliOnPath(folder, ...others) {
  const program = `#!/bin/sh\nexec '${process.execPath}' '${BUILT_CLI}' "$@"\n`;
  writeFileSync(join(folder, "glue-duckdb"), program, { mode: 0o755 });
  return [folder, ...others, process.env.PATH].join(delimiter);
}
