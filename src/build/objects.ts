import type { DuckDBConnection } from "@duckdb/node-api";
import { join, name, type Sql, sql, text } from "../duckdb/sql.ts";
import { nameKey, ownedNames } from "../model/names.ts";
import type { CatalogView, NamedView } from "../model/views.ts";
import type { StoredCatalog } from "./stored-catalog.ts";

/** Every kind of object that can stand alone in a database. Indexes and comments go with their tables. */
const KINDS = {
  view: { drop: sql`VIEW`, name: sql`view_name`, from: sql`duckdb_views() WHERE NOT internal` },
  table: { drop: sql`TABLE`, name: sql`table_name`, from: sql`duckdb_tables()` },
  "table macro": { drop: sql`MACRO TABLE`, name: sql`function_name`, from: sql`functions WHERE kind = 'table_macro'` },
  macro: { drop: sql`MACRO`, name: sql`function_name`, from: sql`functions WHERE kind = 'macro'` },
  sequence: { drop: sql`SEQUENCE`, name: sql`sequence_name`, from: sql`duckdb_sequences()` },
  type: { drop: sql`TYPE`, name: sql`type_name`, from: sql`duckdb_types() WHERE NOT internal` },
  schema: { drop: sql`SCHEMA`, name: sql`''`, from: sql`duckdb_schemas() WHERE NOT internal` },
};

type Kind = keyof typeof KINDS;

/** The kinds that a table's view and macro take the place of. */
const OUR_KINDS: readonly Kind[] = ["view", "table macro"];

export interface DatabaseObject {
  readonly kind: Kind;
  readonly schema: string;
  /** Empty for a schema. */
  readonly name: string;
}

/** What a database holds, by who made it. */
export interface Ownership {
  readonly ours: readonly DatabaseObject[];
  readonly theirs: readonly DatabaseObject[];
}

/** `blank` holds a catalog with no tables, and so shows which objects of `_catalog` are ours. */
export async function ownershipOf(
  connection: DuckDBConnection,
  alias: string,
  stored: StoredCatalog | undefined,
  blank: string,
): Promise<Ownership> {
  const selects = Object.entries(KINDS).map(
    ([kind, listed]) => sql`SELECT database_name, schema_name, ${listed.name}, ${text(kind)} FROM ${listed.from}`,
  );
  const result = await connection.runAndReadAll(sql`
    WITH functions AS MATERIALIZED (
      SELECT DISTINCT database_name, schema_name, function_name, function_type AS kind FROM duckdb_functions() WHERE NOT internal)
    ${join(selects, " UNION ALL ")}`);
  const rows = result.getRows() as [string, string, string, Kind][];
  const objectsIn = (database: string) =>
    rows.filter((row) => row[0] === database).map(([, schema, name, kind]) => ({ kind, schema, name }));

  const keyOf = (object: DatabaseObject) => nameKey(object.kind, object.schema, object.name);
  const owned = new Set(stored ? objectsIn(blank).map(keyOf) : []);
  const views = stored?.views ?? [];
  const isMacro = ({ kind }: CatalogView) => kind === "macro";
  for (const { schema, view } of views.filter(isMacro)) {
    owned.add(nameKey("schema", schema, "")).add(nameKey("macro", schema, view));
  }
  for (const table of [...(stored?.tables ?? []), ...views.filter((view) => !isMacro(view))]) {
    owned.add(nameKey("schema", table.schema, ""));
    for (const kind of OUR_KINDS) for (const name of ownedNames(table)) owned.add(nameKey(kind, table.schema, name));
  }
  const objects = objectsIn(alias);
  const theirs = objects.filter((object) => !owned.has(keyOf(object)));
  const shared = new Set(theirs.map((object) => nameKey(object.schema)));
  const stays = (object: DatabaseObject) => object.kind === "schema" && shared.has(nameKey(object.schema));
  return { ours: objects.filter((object) => owned.has(keyOf(object)) && !stays(object)), theirs };
}

/** Schemas last, when they are empty. */
export function dropStatements(objects: readonly DatabaseObject[]): Sql[] {
  return Object.entries(KINDS).flatMap(([kind, { drop }]) =>
    objects
      .filter((object) => object.kind === kind)
      .map((object) => sql`DROP ${drop} ${kind === "schema" ? name(object.schema) : name(object.schema, object.name)}`),
  );
}

/** Gives a function that finds the user's object which a view or macro of this name would replace. */
export function takenNames(
  theirs: readonly DatabaseObject[],
): (schema: string, name: string) => DatabaseObject | undefined {
  const rivals = theirs.filter((object) => object.kind === "table" || OUR_KINDS.includes(object.kind));
  const byName = new Map(rivals.map((object) => [nameKey(object.schema, object.name), object]));
  return (schema, name) => byName.get(nameKey(schema, name));
}

/** Gives a function that describes the user's object which stands in the way of a view or macro that SQL defines. */
export function takenViews(theirs: readonly DatabaseObject[]): (view: NamedView) => string | undefined {
  const objectAt = takenNames(theirs);
  const macros = new Map(
    theirs.filter(({ kind }) => kind === "macro").map((one) => [nameKey(one.schema, one.name), one]),
  );
  return (named) => {
    const [found] = ownedNames(named).flatMap((owned) => objectAt(named.schema, owned) ?? []);
    const isScalar = named.definition.macro?.kind === "macro";
    const rival = found ?? (isScalar ? macros.get(nameKey(named.schema, named.view)) : undefined);
    return rival && describeObject(rival);
  };
}

export function describeObject({ kind, schema, name }: DatabaseObject): string {
  return `${kind} ${kind === "schema" ? schema : `${schema}.${name}`}`;
}
