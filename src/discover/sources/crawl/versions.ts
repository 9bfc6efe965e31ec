// A backup has its table's columns, so its name is what keeps the two from being merged, with every row twice.

const COPY = "backups?|bak|bkp|copy";
/** These may mark a copy, or just other rows. They count only as a name's last word, unlike in `old_town`. */
const OTHER_VERSION = "old|orig|original|prev|previous|archived?|snapshot|staging|te?mp";

const VERSION_WORD = new RegExp(`(?<=^|_)(?:(?:${COPY})(?=[_\\d]|$)|(?:${OTHER_VERSION}|(?<=_)v\\d+)(?=[_\\d]*$))`);
const COPY_PART = new RegExp(`^(?:${COPY})_(?:of_)?(?=\\D)|(?:^|_)(?:${COPY})[_\\d]*$`);

/** The word that marks a plain name as another version of some data: `backup` for `orders_backup_2026`. */
export function versionWord(name: string): string | undefined {
  return VERSION_WORD.exec(name)?.[0];
}

/** The plain name that this one says it is a copy of: `orders` for `orders_backup` and `copy_of_orders`. */
export function withoutCopyWord(name: string): string {
  return name.replace(COPY_PART, "");
}

/** Whether folders with these plain names may be versions of one table: one says so, or the others extend one's name. */
export function mayBeVersions(names: readonly string[]): boolean {
  if (names.some(versionWord)) return true;
  const [base, ...others] = names.toSorted();
  return others.length > 0 && others.every((name) => name.startsWith(`${base}_`));
}
