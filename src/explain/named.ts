import { foldName, type TableName } from "../model/names.ts";

interface Defined extends TableName {
  readonly definition: { readonly database: string; readonly name: string };
}

export const isNamed = (qualified: string, database: string, name: string) =>
  foldName(`${database}.${name}`) === foldName(qualified);

/** The table or view with this name in the catalog, or else at its source. */
export function findNamed<T extends Defined>(all: readonly T[], qualified: string): T | undefined {
  return (
    all.find(({ schema, view }) => isNamed(qualified, schema, view)) ??
    all.find(({ definition }) => isNamed(qualified, definition.database, definition.name))
  );
}
