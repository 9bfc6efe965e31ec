import { suggestion } from "../config/nearest.ts";
import { CatalogError } from "../model/errors.ts";
import { foldName } from "../model/names.ts";

type Name = readonly [database: string, table: string];

/** The tables and databases that the user named, and which of the names have matched. */
export class Wanted {
  readonly #typed: ReadonlyMap<string, string>;
  readonly #found = new Set<string>();

  constructor(names: readonly string[]) {
    this.#typed = new Map(names.map((typed) => [foldName(typed), typed]));
  }

  /** Whether a table with any of these names is wanted. With no name given, all are. */
  has(...names: Name[]): boolean {
    const forms = names.flatMap(([database, table]) => [database, `${database}.${table}`]).map(foldName);
    for (const form of forms) this.#found.add(form);
    return this.#typed.size === 0 || forms.some((form) => this.#typed.has(form));
  }

  /** Whether the table was named by itself, and not through its database. */
  singlesOut(...names: Name[]): boolean {
    return names.some((name) => this.#typed.has(foldName(name.join("."))));
  }

  assertAllFound(known: readonly string[]): void {
    const [, typed] = [...this.#typed].find(([folded]) => !this.#found.has(folded)) ?? [];
    if (typed === undefined) return;
    const hint = suggestion(typed, known, "_catalog.tables lists them");
    throw new CatalogError("not-found", `The catalog has no table or database ${typed}; ${hint}`);
  }
}
