// The folder of `--sql`: the user's own views and macros. docs/views.md gives the forms that a file may have.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { nameIn, type Token, tokenize } from "../../duckdb/tokens.ts";
import { CatalogError, messageOf, UsageError } from "../../model/errors.ts";
import { problemOf } from "../../model/problem.ts";
import type { Problem } from "../../model/snapshot.ts";
import type { Dialect, NamedView, ViewDefinition } from "../../model/views.ts";

export interface SqlFiles {
  readonly views: readonly NamedView[];
  /** One for each file that could not be understood, with its path in place of a database. */
  readonly problems: readonly Problem[];
}

const EXTENSION = /(\.athena)?\.sql$/i;
const MOST_BYTES = 5_000_000;
const DEFAULT_SCHEMA = "main";

/** The words with which a query can start. */
const QUERY_START = new Set(["select", "with", "from", "values", "table", "pivot", "unpivot", "("]);

/** What is wrong at a token of a file. */
class Misplaced extends Error {
  readonly token: Token | undefined;

  constructor(token: Token | undefined, message: string) {
    super(message);
    this.token = token;
  }
}

export function readSqlFiles(folder: string): SqlFiles {
  const views: NamedView[] = [];
  const problems: Problem[] = [];
  for (const path of pathsIn(folder)) {
    let source = "";
    try {
      if (statSync(join(folder, path)).size > MOST_BYTES) throw new Error("it is over 5 MB; split it.");
      source = new TextDecoder("utf-8", { fatal: true })
        .decode(readFileSync(join(folder, path)))
        .replace(/\r\n?/g, "\n");
      views.push(...viewsIn(path, source));
    } catch (cause) {
      const message =
        cause instanceof Misplaced
          ? `line ${lineAt(source, cause.token?.start ?? source.trimEnd().length)}: ${cause.message}`
          : `it cannot be read as UTF-8 text: ${messageOf(cause)}`;
      problems.push(problemOf({ database: path }, new CatalogError("invalid-sql-file", message)));
    }
  }
  return { views, problems };
}

function pathsIn(folder: string): string[] {
  try {
    const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((path) => path.split(sep).join("/"));
    // Editors and git keep their own files under names that start with a dot.
    return paths.filter((path) => EXTENSION.test(path) && !/(^|\/)\./.test(path)).sort();
  } catch (cause) {
    throw new UsageError(`--sql takes a folder of .sql files, and ${folder} cannot be listed (${messageOf(cause)}).`, {
      cause,
    });
  }
}

const lineAt = (source: string, offset: number) => source.slice(0, offset).split("\n").length;

function viewsIn(path: string, source: string): NamedView[] {
  const dialect: Dialect = EXTENSION.exec(path)?.[1] ? "athena" : "duckdb";
  // `sales/daily.sql` and `sales.daily.sql` both mean sales.daily.
  const [stem = "", folder = DEFAULT_SCHEMA] = path.replace(EXTENSION, "").split(/[/.]/).reverse();
  const statements: Token[][] = [[]];
  for (const token of tokenize(source)) {
    if (token.text === ";") statements.push([]);
    else statements.at(-1)?.push(token);
  }
  const filled = statements.filter((tokens) => tokens.length > 0);

  return filled.map((tokens) => {
    const isQuery = QUERY_START.has(nameIn(tokens[0]));
    if (isQuery && filled.length > 1) {
      throw new Misplaced(
        tokens[0],
        "a bare query must be alone in its file; put CREATE VIEW schema.name AS before it.",
      );
    }
    const { parts, macro, body } = isQuery
      ? { parts: [stem], macro: undefined, body: tokens }
      : readHead(tokens, dialect);
    const [view = "", schema = folder] = parts.toReversed();
    const [first, last] = [body[0], body.at(-1)];
    if (!first || !last) throw new Misplaced(tokens.at(-1), "nothing follows AS; give the query.");
    const definition: ViewDefinition = {
      database: schema,
      name: view,
      texts: [{ dialect, sql: source.slice(first.start, last.end) }],
      defaultDatabase: schema,
      file: { path, line: lineAt(source, first.start) },
      ...(macro && { macro }),
    };
    return { schema, view, definition };
  });
}

/** Reads `CREATE [OR REPLACE] VIEW name AS` or `CREATE [OR REPLACE] MACRO name(...) AS [TABLE]`. */
function readHead(tokens: readonly Token[], dialect: Dialect) {
  let at = 0;
  function take(...words: string[]): boolean {
    const matches = words.every((word, index) => tokens[at + index]?.text.toLowerCase() === word);
    if (matches) at += words.length;
    return matches;
  }
  const allowed = dialect === "athena" ? "CREATE VIEW" : "CREATE VIEW, CREATE MACRO";
  const unexpected = () =>
    new Misplaced(tokens[at], `a file holds only ${allowed} or one query; remove or reword this.`);

  if (!take("create")) throw unexpected();
  take("or", "replace");
  const isMacro = dialect === "duckdb" && (take("macro") || take("function"));
  if (!isMacro && !take("view")) throw unexpected();
  take("if", "not", "exists");

  const parts: string[] = [];
  do {
    const text = tokens[at++]?.text ?? "";
    parts.push(text.startsWith('"') ? text.slice(1, -1).replaceAll('""', '"') : text);
  } while (take("."));
  if (parts.length > 2 && !(parts.length === 3 && parts[0]?.toLowerCase() === "awsdatacatalog")) {
    throw new Misplaced(tokens[at - 1], `${parts.join(".")} names a database; give it as schema.name.`);
  }

  const parameters: Token[] = [];
  if (isMacro) {
    if (!take("(")) throw new Misplaced(tokens[at], "a macro needs brackets for its parameters; add them.");
    for (let depth = 1; at < tokens.length; at++) {
      const token = tokens[at] as Token;
      depth += token.text === "(" ? 1 : token.text === ")" ? -1 : 0;
      if (depth === 0) break;
      parameters.push(token);
    }
    at++;
  }
  if (!take("as")) throw new Misplaced(tokens[at], "AS must come here; name a view's columns in its SELECT.");
  const kind = isMacro && take("table") ? ("table macro" as const) : ("macro" as const);
  return { parts, macro: isMacro ? { kind, parameters: oneLine(parameters) } : undefined, body: tokens.slice(at) };
}

/** The tokens with a space wherever the file has spaces or comments. */
function oneLine(tokens: readonly Token[]): string {
  return tokens
    .map(({ text, start }, index) => (index > 0 && tokens[index - 1]?.end !== start ? ` ${text}` : text))
    .join("");
}
