import { UnsupportedError } from "../model/errors.ts";

/** SQL that is not valid in Athena, or that we cannot give Athena's meaning. */
export class TranslationError extends UnsupportedError {
  /** The cause and the next step, without the line. */
  readonly reason: string;
  /** The line of Athena's text, from 1. */
  readonly line: number | undefined;

  constructor(reason: string, line?: number) {
    super("untranslatable-sql", line === undefined ? reason : `Line ${line}: ${reason}`);
    this.reason = reason;
    this.line = line;
  }
}

/** A construct that is not on our list. */
export function refused(construct: string, nextStep = "rewrite it, or write this part in DuckDB's SQL", line?: number) {
  return new TranslationError(`${construct} is not translated; ${nextStep}.`, line);
}

/** SQL that Athena would reject too. */
export function invalid(fault: string, line?: number): TranslationError {
  return new TranslationError(`${fault}.`, line);
}

/** Gives this line to any refusal that does not know its own. */
export function atLine<T>(line: number, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof TranslationError && error.line === undefined
      ? new TranslationError(error.reason, line)
      : error;
  }
}
