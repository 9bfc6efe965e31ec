import type { Table } from "@aws-sdk/client-glue";
import type { TableDefinition } from "../../../model/definition.ts";
import { UnsupportedError } from "../../../model/errors.ts";
import { traitsOf } from "../../../model/format-traits.ts";
import type { Note } from "../../../model/snapshot.ts";
import { setting } from "./kinds.ts";

/** The table parameter in which a table's owner says how many columns it has, not counting partition keys. */
const COLUMN_COUNT = "glue_duckdb.column_count";

export const LAKE_FORMATION_NOTE: Note = {
  code: "lake-formation",
  message:
    "it is registered with Lake Formation, whose row and column filters do not apply to direct reads; " +
    "this view may show more than Athena does.",
};

/**
 * Lake Formation leaves the columns that a caller may not see out of Glue's record, with no sign of it. Where files
 * are read by position, a hidden column's values would then appear under the next column's name.
 */
export function assertNoHiddenColumns(
  record: Table,
  { columns }: TableDefinition,
  format: TableDefinition["format"],
): void {
  if (!record.IsRegisteredWithLakeFormation || traitsOf(format).columnsBy !== "position") return;
  // A regex has a group for each column.
  const known = format.kind === "regex" ? format.groups : Number(setting(record, COLUMN_COUNT));
  if (known === (record.StorageDescriptor?.Columns?.length || columns.length)) return;
  throw new UnsupportedError(
    "hidden-columns",
    "its files are read by position, and Lake Formation may hide columns from you, which would put their values " +
      `under other names; build with access to all columns, and have the table parameter ${COLUMN_COUNT} set to their number.`,
  );
}
