import { CatalogError, UsageError } from "../model/errors.ts";
import { foldName, nameKey, ownedNames, type TableName } from "../model/names.ts";
import type { CatalogTable } from "../model/snapshot.ts";
import type { SourceTable } from "./sources/source.ts";
import { SOURCES } from "./sources/source-kinds.ts";

export interface NamingOptions {
  /** A table's schema. `{database}` is the default; Flowfile also fills `{catalog}` and `{schema}`. */
  readonly schemaTemplate?: string;
  /** Put before each view's name. It takes the same placeholders. */
  readonly viewPrefix?: string;
}

const OWN_SCHEMA = "_catalog";

/** DuckDB keeps these for itself: it refuses such a schema, or cannot tell it from its database of that name. */
const RESERVED_SCHEMAS = ["information_schema", "pg_catalog", "system", "temp"];

const NEXT_STEP = "Set them apart with --schema-template or --view-prefix, or leave one out with --exclude.";

type Nameable = Pick<SourceTable, "placeholders"> & { readonly definition: { database: string; name: string } };

export function nameTable({ definition, placeholders }: Nameable, options: NamingOptions): TableName {
  const values = new Map(Object.entries({ database: definition.database, ...placeholders }));
  const fill = (template: string, flag: string) =>
    template.replace(/\{([^{}]*)\}/g, (placeholder, key: string) => {
      const value = values.get(key);
      if (value !== undefined) return value;
      const known = [...values.keys()].map((name) => `{${name}}`).join(", ");
      throw new UsageError(
        `${flag} has ${placeholder}, which ${definition.database}.${definition.name} cannot fill; use ${known}.`,
      );
    });
  const schema = fill(options.schemaTemplate ?? "{database}", "--schema-template");
  if (schema === "") throw new UsageError("--schema-template gives an empty name; try '{database}'.");
  return { schema, view: fill(options.viewPrefix ?? "", "--view-prefix") + definition.name };
}

export function assertSchemaAllowed(schema: string, reserved: readonly string[] = RESERVED_SCHEMAS): void {
  if (!reserved.includes(foldName(schema))) return;
  throw new CatalogError(
    "reserved-schema",
    `DuckDB keeps the name "${schema}" for itself; rename the schema with --schema-template 'glue_{database}', or leave it out with --exclude.`,
  );
}

/** Gives a function that takes a table's names, and throws if another table has one of them. */
export function nameRegister(): (table: CatalogTable) => void {
  const owners = new Map<string, string>();
  const clash = (first: string, second: string, what: string) =>
    new CatalogError("name-clash", `${first} and ${second} both need ${what}, in some letter case. ${NEXT_STEP}`);
  return (table) => {
    const { source, database, name, location } = table.definition;
    const owner = `${SOURCES[source].adjective} table ${database}.${name} (${location})`;
    if (foldName(table.schema) === OWN_SCHEMA)
      throw clash(owner, "the catalog's own tables", `the schema ${OWN_SCHEMA}`);
    for (const owned of new Set(ownedNames(table))) {
      const key = nameKey(table.schema, owned);
      const other = owners.get(key);
      if (other !== undefined) throw clash(other, owner, `the name ${table.schema}.${owned}`);
      owners.set(key, owner);
    }
  };
}
