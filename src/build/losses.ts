// Decides which losses of tables look like an accident. docs/rebuilds.md gives the rules.

import { groupBy } from "../model/group-by.ts";
import type { SourceIdentity } from "../model/names.ts";
import type { Problem } from "../model/snapshot.ts";

type Entry = { readonly definition: SourceIdentity };

/** A table or view of the existing output that the source no longer gives, or gives with no files. */
export interface Loss<E extends Entry = Entry> {
  readonly entry: E;
  readonly kind: "dropped" | "emptied";
}

export interface LossContext {
  /** The existing output's tables, less those that `--exclude` names. */
  readonly tables: readonly SourceIdentity[];
  /** The existing output's problems, which tell what it holds back. */
  readonly problems: readonly Problem[];
  /** How the account, region, catalog and `--include` differ from the existing output's. */
  readonly originChanges: readonly string[];
  /** The databases that live Glue listed. */
  readonly glueDatabases: ReadonlySet<string>;
}

/** A loss is suspect where it takes more than this share of the tables, and at least `FEWEST_SUSPECT`. */
const SUSPECT_SHARE = 1 / 5;
const FEWEST_SUSPECT = 3;

const databaseOf = ({ source, database }: SourceIdentity) => JSON.stringify([source, database]);

/** The tables to hold back, each with the problem that says why. */
export function suspectLosses<E extends Entry>(losses: readonly Loss<E>[], context: LossContext): Map<E, Problem> {
  const { tables, problems, originChanges, glueDatabases } = context;
  const heldBefore = new Map(
    problems.filter(({ code }) => code === "suspect-loss").map((p) => [JSON.stringify([p.database, p.table]), p]),
  );
  const tablesIn = groupBy(tables, databaseOf);
  const lossesIn = groupBy(losses, ({ entry }) => databaseOf(entry.definition));

  function takesWholeDatabase({ entry: { definition }, kind }: Loss): boolean {
    const size = tablesIn.get(databaseOf(definition))?.length;
    if (lossesIn.get(databaseOf(definition))?.length !== size) return false;
    // Where a database's only table goes and the database stays, that is one table that was dropped.
    const stays = kind === "emptied" || (definition.source === "glue" && glueDatabases.has(definition.database));
    return size !== 1 || !stays;
  }

  function problemFor(loss: Loss): Problem | undefined {
    const { database, name: table } = loss.entry.definition;
    const heldBack = (code: Problem["code"], why: string): Problem => {
      const message = `it would be ${loss.kind}, but ${why}, so it is kept. If that is meant, build once with --allow-drop.`;
      return { status: "failed", database, table, code, message };
    };
    // Such a loss stays suspect even when it has become a smaller share of the catalog.
    const earlier = heldBefore.get(JSON.stringify([database, table]));
    if (earlier) return earlier;
    if (originChanges.length > 0) return heldBack("other-origin", originChanges.join(" and "));
    if (losses.length >= FEWEST_SUSPECT && losses.length > tables.length * SUSPECT_SHARE) {
      return heldBack("suspect-loss", `${losses.length} of ${tables.length} tables would go at once`);
    }
    return takesWholeDatabase(loss) ? heldBack("suspect-loss", `all of the database ${database} would go`) : undefined;
  }

  const suspect = new Map<E, Problem>();
  for (const loss of losses) {
    const problem = problemFor(loss);
    if (problem) suspect.set(loss.entry, problem);
  }
  return suspect;
}
