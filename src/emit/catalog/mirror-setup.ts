// A view names its copies by the absolute path that they had at the build, which needs no set-up. Where the folder is
// mounted elsewhere, one of two variables takes that path's place: the user's own, or the one that the set-up finds.
import { hash } from "node:crypto";
import { posix } from "node:path";
import { join, name, type Sql, sql, text } from "../../duckdb/sql.ts";
import { folderOf, isS3 } from "../../model/location.ts";
import type { MirrorPlace } from "../../model/mirror.ts";
import type { TableSnapshot } from "../../model/snapshot.ts";

const USERS_VARIABLE = "glue_duckdb_mirror";

/** Each mirror has its own, since one connection may attach several catalogs. */
const foundVariable = ({ base }: MirrorPlace) => `${USERS_VARIABLE}_${hash("sha256", base).slice(0, 8)}`;

const variable = (variableName: string) => sql`getvariable(${text(variableName)})::VARCHAR`;

/** What `escapeGlob` does, for a path that only DuckDB knows. */
const literalGlob = (path: Sql) => sql`regexp_replace(${path}, '[\\[*?]', '[\\0]', 'g')`;

/** What follows the catalog's folder in its path, also where DuckDB has followed the link of `--versioned`. */
const AFTER_FOLDER = String.raw`([^/]*\.versions/\d{8}T[\d.]+Z/)?[^/]*$`;

/** A constant expression for where a local mirror's `base` is now, ready to start a path that DuckDB reads. */
export function localBase(place: MirrorPlace): Sql {
  const choices = [sql`${variable(USERS_VARIABLE)} || '/'`, variable(foundVariable(place)), text(place.base)];
  return literalGlob(sql`coalesce(${join(choices)})`);
}

/** Looks for each local mirror at its old place relative to the catalog file, wherever that is attached from now. */
export function mirrorStatements(tables: readonly Pick<TableSnapshot, "mirror">[]): Sql[] {
  const local = tables.flatMap(({ mirror }) => (mirror && !isS3(mirror.base) ? [mirror] : []));
  return [...new Map(local.map((mirror) => [mirror.base, mirror])).values()].flatMap((mirror) => {
    const relative = `${posix.relative(folderOf(mirror.catalog), mirror.base) || "."}/`;
    const found = foundVariable(mirror);
    const beside = sql`SELECT regexp_replace(path, ${text(AFTER_FOLDER)}, '') || ${text(relative)} FROM duckdb_databases()
  WHERE parse_filename(path) = ${text(posix.basename(mirror.catalog))} ORDER BY database_name <> current_database() LIMIT 1`;
    // A catalog file that was copied alone goes on reading the mirror where it was built.
    const copies = sql`${literalGlob(variable(found))} || ${text(`${mirror.owner}*/_*.parquet`)}`;
    return [
      sql`SET VARIABLE ${name(found)} = coalesce((${beside}), ${text(mirror.base)})`,
      sql`SET VARIABLE ${name(found)} = (SELECT ${variable(found)} FROM glob(${copies}) LIMIT 1)`,
    ];
  });
}
