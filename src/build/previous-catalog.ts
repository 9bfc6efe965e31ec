import type { PreviousCatalog } from "../discover/discover.ts";
import { identityOf } from "../model/names.ts";
import { listOnChange, type OnChange } from "./on-change.ts";
import type { StoredCatalog } from "./stored-catalog.ts";
import type { Writer } from "./writer.ts";

/** The existing output, as discovery sees it. */
export function previousCatalogOf(
  old: StoredCatalog | undefined,
  writer: Writer,
  onChange: OnChange = "always",
): PreviousCatalog {
  const entries = new Map(old?.tables.map((entry) => [identityOf(entry.definition), entry]));
  return {
    definitions: old?.tables.map((entry) => entry.definition) ?? [],
    summaryOf: (table) => entries.get(identityOf(table)),
    relist: (table, list) => listOnChange(table, entries.get(identityOf(table.definition))?.definition, onChange, list),
    async read(table) {
      const entry = entries.get(identityOf(table));
      return old && entry && { ...(await writer.between(() => old.read(entry))), stale: undefined };
    },
  };
}
