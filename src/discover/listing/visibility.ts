import type { StoredObject } from "../../storage/store.ts";

/** Why Athena leaves out an object that lies under a partition's location. */
export type Exclusion = "hidden" | "empty" | "archived";

/** Folder markers, and names or folders that start with `_` or `.`. Only the part below the location counts. */
const HIDDEN = /^[_.]|\/[_.]|(?:^|\/|_\$folder\$)$/;

export function exclusionOf(object: StoredObject, name: string, readRestored = false): Exclusion | undefined {
  if (HIDDEN.test(name)) return "hidden";
  if (object.size === 0) return "empty";
  if (object.archive === "frozen" || (object.archive && !readRestored)) return "archived";
  return undefined;
}
