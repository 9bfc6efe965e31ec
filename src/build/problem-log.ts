import type { SourceKind } from "../model/definition.ts";
import type { SourceIdentity } from "../model/names.ts";
import type { OnProgress } from "../model/progress.ts";
import type { Problem } from "../model/snapshot.ts";

const keyOf = (source: SourceKind, database: string, table?: string) => JSON.stringify([source, database, table]);

/** The problems of one run. */
export class ProblemLog {
  readonly problems: Problem[] = [];
  readonly #failures = new Set<string>();
  readonly #withdrawn = new Set<string>();
  readonly #builtBefore: ReadonlySet<string>;
  readonly #onProgress: OnProgress | undefined;

  /** `builtBefore` has the existing output's tables and views, by `identityOf`. */
  constructor(builtBefore: ReadonlySet<string>, onProgress: OnProgress | undefined) {
    this.#builtBefore = builtBefore;
    this.#onProgress = onProgress;
  }

  record(source: SourceKind, found: Problem): void {
    const key = keyOf(source, found.database, found.table);
    const problem = found.status === "skipped" && this.#builtBefore.has(key) ? noLongerReadable(found) : found;
    this.problems.push(problem);
    if (problem.status === "failed") this.#failures.add(key);
    if (mayLeak(problem)) this.#withdrawn.add(key);
  }

  /** Records a problem that discovery did not find, and so has not told the caller of. */
  announce(source: SourceKind, problem: Problem): void {
    this.record(source, problem);
    this.#onProgress?.({ kind: "problem", problem });
  }

  /** Announces a problem whose outcome is already settled. */
  tell(problem: Problem): void {
    this.problems.push(problem);
    this.#onProgress?.({ kind: "problem", problem });
  }

  tableFailed({ source, database, name }: SourceIdentity): boolean {
    return this.#failures.has(keyOf(source, database, name));
  }

  /** Whether the table's last version may show what its readers must not see, and so has to go. */
  isWithdrawn({ source, database, name }: SourceIdentity): boolean {
    return this.#withdrawn.has(keyOf(source, database, name));
  }

  databaseFailed({ source, database }: SourceIdentity): boolean {
    return this.#failures.has(keyOf(source, database));
  }
}

const mayLeak = ({ code }: Problem) => code === "hidden-columns";

/** One odd partition, folder or Delta commit is enough to skip a table, and must not take it out of the catalog. */
function noLongerReadable(problem: Problem): Problem {
  const outcome = mayLeak(problem)
    ? "Its earlier view had the same risk, and has been removed."
    : "It was readable before; to let it go, build once with --exclude.";
  return { ...problem, status: "failed", message: `${problem.message} ${outcome}` };
}
