export interface Dated<T> {
  readonly value: T;
  /** When this was true, in epoch milliseconds. */
  readonly asOf: number;
}

/** The one rule for reuse, on disk and in memory. A time in the future, left by a clock since put back, is not fresh. */
export function isFresh(asOf: number, maxAge = 0): boolean {
  const age = Date.now() - asOf;
  return age >= 0 && age < maxAge;
}
