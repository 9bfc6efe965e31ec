import { UnsupportedError } from "../../../../model/errors.ts";
import type { RegexFormat } from "../../../../model/formats.ts";

/** Java's classes that RE2 lacks or defines otherwise, as the inside of a character class. */
const CLASSES = new Map([
  ["\\s", "\\t-\\r "],
  ["\\S", "\\x00-\\x08\\x0e-\\x1f!-\\x{10ffff}"],
  ["\\h", " \\t\\xa0\\x{1680}\\x{180e}\\x{2000}-\\x{200a}\\x{202f}\\x{205f}\\x{3000}"],
  ["\\v", "\\n-\\r\\x85\\x{2028}\\x{2029}"],
  ..."Lower Upper ASCII Alpha Digit Alnum Punct Graph Print Blank Cntrl XDigit Space"
    .split(" ")
    .flatMap((posix): [string, string][] => [
      [`\\p{${posix}}`, `[:${posix.toLowerCase()}:]`],
      [`\\P{${posix}}`, `[:^${posix.toLowerCase()}:]`],
    ]),
]);

const MAX_REPEAT = 1000;

const ESCAPE = String.raw`\\Q.*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\[pP].|\\u[\da-fA-F]{4}|\\x[\da-fA-F]{2}|\\0[0-3]?[0-7]{1,2}|\\.?`;
const TOKEN = new RegExp(
  String.raw`${ESCAPE}|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?(?:<[=!]|<\w+>|[a-zA-Z-]*[:)]|.)|(?:[*+?]|\{\d+(?:,\d*)?\})[?+]?|.`,
  "gsu",
);
const CLASS_TOKEN = new RegExp(`${ESCAPE}|&&|.`, "gsu");
const SAME_ESCAPE = /^\\([dDwWtnrfa]|x[\da-fA-F]{2}|x\{[\da-fA-F]+\}|[pP](\{[LMNPSZ][a-z]?\}|[LMNPSZ]))$/;

const QUANTIFIER = /^([*+?]|\{\d)/;
const SAME_GROUP = /^\(\?[ims]*(-[ims]+)?[:)]$/;

const GROUP_NAMES = new Map([
  ["(?=", "a look-ahead"],
  ["(?!", "a negative look-ahead"],
  ["(?<=", "a look-behind"],
  ["(?<!", "a negative look-behind"],
  ["(?>", "an atomic group"],
]);

/** The whole pattern, or what one pair of parentheses holds. */
interface Scope {
  /** How many capturing groups opened before it, and how many before its contents. */
  readonly before: number;
  readonly beforeContents: number;
  branches?: boolean;
}

type Translation = Pick<RegexFormat, "re2" | "groups" | "optionalGroups" | "lookAheads">;

/** Rewrites a Java pattern for RE2 with the same meaning, or throws naming the construct that RE2 lacks. */
export function translateRegex(java: string): Translation {
  const tokens: readonly string[] = java.match(TOKEN) ?? [];
  const [opening, ...rest] = tokens[0] === "^" ? tokens.slice(1) : tokens;
  if (opening !== "(?!" && opening !== "(?=") return translateWithoutLookAheads(java);

  // A look-ahead at the very start, as in `^(?!#)`, is a second pattern for the same line.
  let depth = 1;
  const depths = rest.map((token) => {
    if (token.startsWith("(") && !token.endsWith(")")) depth++;
    return token === ")" ? --depth : depth;
  });
  const end = depths.indexOf(0);
  if (end < 0) throw invalid("a parenthesis is not closed");
  const ahead = translateWithoutLookAheads(rest.slice(0, end).join(""));
  const hasBranches = rest.some((token, at) => token === "|" && depths[at] === 0);
  const isRepeated = QUANTIFIER.test(rest[end + 1] ?? "");
  if (ahead.groups > 0 || hasBranches || isRepeated) throw lacks(GROUP_NAMES.get(opening) as string, opening);
  const after = translateRegex(rest.slice(end + 1).join(""));
  return { ...after, lookAheads: [{ re2: ahead.re2, negative: opening === "(?!" }, ...(after.lookAheads ?? [])] };
}

function translateWithoutLookAheads(java: string): Translation {
  const outer: Scope[] = [];
  const optional = new Set<number>();
  let scope: Scope = { before: 0, beforeContents: 0 };
  let groups = 0;
  /** The groups before the last item, if that item can be repeated. */
  let beforeItem: number | undefined;

  function optionalAfter(count: number): void {
    for (let group = count + 1; group <= groups; group++) optional.add(group);
  }

  function translate(token: string): string {
    const repeated = beforeItem;
    beforeItem = undefined;
    if (QUANTIFIER.test(token)) {
      if (repeated === undefined) throw invalid(`${token} repeats nothing`);
      if (/^([*?]|\{0)/.test(token)) optionalAfter(repeated);
      return quantifier(token);
    }
    if (token.startsWith("(")) return open(token);
    if (token === ")") close();
    else if (token === "|") scope.branches = true;
    else beforeItem = groups;
    return atom(token);
  }

  function open(token: string): string {
    const captures = token === "(" || /^\(\?<\w/.test(token);
    if (!captures && !SAME_GROUP.test(token)) throw lacks(GROUP_NAMES.get(token) ?? "the flag group", token);
    if (!token.endsWith(")")) {
      outer.push(scope);
      scope = { before: groups, beforeContents: captures ? ++groups : groups };
    }
    return captures ? "(" : token;
  }

  function close(): void {
    const around = outer.pop();
    if (!around) throw invalid("a parenthesis closes nothing");
    if (scope.branches) optionalAfter(scope.beforeContents);
    beforeItem = scope.before;
    scope = around;
  }

  const re2 = java.replace(TOKEN, translate);
  if (outer.length > 0) throw invalid("a parenthesis is not closed");
  if (scope.branches) optionalAfter(0);
  return { re2, groups, optionalGroups: [...optional].sort((a, b) => a - b) };
}

function quantifier(token: string): string {
  if (token.length > 1 && token.endsWith("+")) throw lacks("a possessive quantifier", token);
  if (token.match(/\d+/g)?.some((count) => Number(count) > MAX_REPEAT)) {
    throw lacks(`a count above ${MAX_REPEAT}`, token);
  }
  return token;
}

function atom(token: string): string {
  if (token === "[") throw invalid("a character class is not closed");
  if (token.startsWith("[")) return characterClass(token);
  if (CLASSES.has(token)) return `[${CLASSES.get(token)}]`;
  if (/^\\[bBAz]$/.test(token)) return token;
  if (token === "\\Z") return "\\z";
  return token.startsWith("\\") ? escaped(token) : token.replace("\0", "\\x00");
}

function characterClass(token: string): string {
  const start = token.startsWith("[^") ? "[^" : "[";
  let inside = "";
  let afterClass = false;
  for (const [item] of token.slice(start.length, -1).matchAll(CLASS_TOKEN)) {
    if (item === "[") throw lacks("a class within a class", token);
    if (item === "&&") throw lacks("an intersection of classes", token);
    // After a class such as \w a hyphen is itself, where RE2 would start a range.
    if (item === "-") inside += afterClass ? "\\-" : item;
    else inside += CLASSES.get(item) ?? (item.startsWith("\\") ? escaped(item) : literal(item));
    afterClass = /^\\[dDwWsShvpP]/.test(item);
  }
  return `${start}${inside}]`;
}

function escaped(token: string): string {
  if (SAME_ESCAPE.test(token)) return token;
  if (token === "\\") throw invalid("it ends in a backslash");
  if (token === "\\e") return "\\x1b";
  if (token.startsWith("\\Q")) return literal(token.slice(2).replace(/\\E$/, ""));
  if (/^\\u(?![dD][89a-fA-F]).{4}$/.test(token)) return `\\x{${token.slice(2)}}`;
  if (/^\\0./.test(token)) return `\\x{${Number.parseInt(token.slice(2), 8).toString(16)}}`;
  if (/^\\[^a-zA-Z\d]/.test(token)) return literal(token.slice(1));
  throw lacks(/^\\[1-9k]/.test(token) ? "a back-reference" : "the escape", token);
}

function literal(characters: string): string {
  return characters.replace(/[\\^$.|?*+()[\]{}-]/g, "\\$&").replaceAll("\0", "\\x00");
}

function lacks(construct: string, token: string): UnsupportedError {
  return new UnsupportedError(
    "unsupported-regex",
    `input.regex uses ${construct}, ${token}, which DuckDB's RE2 cannot run with the same meaning; rewrite the pattern without it.`,
  );
}

function invalid(reason: string): UnsupportedError {
  return new UnsupportedError("invalid-regex", `input.regex is not a valid pattern: ${reason}; correct it in Glue.`);
}
