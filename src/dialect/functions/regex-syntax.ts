// Java's regular expressions, which Athena takes, as RE2's, which DuckDB takes.
import { LONGEST_PATTERN, pastLimit } from "../limits.ts";
import { invalid, refused } from "../refusal.ts";

export interface Pattern {
  /** RE2's pattern, given what to write for `$`. */
  source(end: string): string;
  readonly groups: readonly (string | undefined)[];
  /** Java's `$` also matches before a last line break. */
  readonly hasEnd: boolean;
  /** Java's `\b` counts accented letters as part of a word, and RE2's does not. */
  readonly hasBoundary: boolean;
  /** Whether it can match no characters in the middle of a text. The two go on differently after such a match. */
  readonly matchesEmpty: boolean;
  /** By a group's number, with 0 for the whole: whether each match of it has a character. */
  readonly takesCharacter: readonly boolean[];
  /** Whether it repeats a group that can match no characters. Athena then stops after an empty round, and RE2 before it. */
  readonly repeatsEmpty: boolean;
  /** Under `(?i)`, the characters that Athena takes for several of the pattern's letters, with those: `ß` and `ss`. */
  readonly ligatures: readonly (readonly [string, string])[];
}

const ESCAPE = String.raw`\\(?:Q.*?(?:\\E|$)|[pP]\{[^}]*\}|x\{[^}]*\}|x..|u....|.|$)`;
const TOKEN = new RegExp(
  String.raw`${ESCAPE}|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?(?:<[a-zA-Z]\w*>|[a-z-]*[:)]|<?.)|(?:[*+?]|\{\d+(?:,\d*)?\})[?+]?|.`,
  "gsu",
);
/** RE2's limit on a counted repeat. */
const MOST_REPEATS = 1000;
/** Java's `\s` has the vertical tab, and RE2's has not. */
const SPACES = String.raw`\t-\r `;
const END = Symbol("end");

const notTranslated = (what: string) => refused(`${what} in a regular expression`, "DuckDB's RE2 has none; rewrite it");
const plain = (characters: string) =>
  characters.replace(/[^\w\u0080-\u{10ffff}]/gu, (sign) => `\\x{${sign.charCodeAt(0).toString(16)}}`);

const isFlags = (token: string) => /^\(\?[ims-]+\)$/.test(token);
const isCapturing = (token: string) => /^\((\?<\w+>)?$/.test(token);
const isQuantifier = (token: string) => /^([*+?]|\{\d)/.test(token);
const takesNothing = (token: string) => /^([$^]|\\[AbBzZ]|\\Q(\\E)?)$/.test(token);

/** Which groups of a valid pattern can match no characters, by their numbers, and whether such a thing is repeated. */
function emptyMatches(tokens: readonly string[], isEmptyItem: (token: string) => boolean) {
  /** Whether an earlier alternative can be empty, and whether this one can before and with its last item. */
  const opened = (number?: number) => ({ number, earlier: false, before: true, now: true });
  const open = [opened(0)];
  const groups = [true];
  let [lastCanBeEmpty, isRepeated] = [false, false];
  const innermost = () => open.at(-1) as ReturnType<typeof opened>;
  const close = () => {
    const { number, earlier, now } = open.pop() as ReturnType<typeof opened>;
    if (number !== undefined) groups[number] = earlier || now;
    return earlier || now;
  };

  for (const token of tokens.filter((one) => !isFlags(one))) {
    if (token.startsWith("(")) open.push(opened(isCapturing(token) ? groups.push(true) - 1 : undefined));
    else if (token === "|") {
      const group = innermost();
      Object.assign(group, { earlier: group.earlier || group.now, before: true, now: true });
    } else if (isQuantifier(token)) {
      isRepeated ||= lastCanBeEmpty && /^([*+]|\{\d+,)/.test(token);
      if (/^([*?]|\{0+[,}])/.test(token)) innermost().now = innermost().before;
    } else {
      lastCanBeEmpty = token === ")" ? close() : isEmptyItem(token);
      const group = innermost();
      Object.assign(group, { before: group.now, now: group.now && lastCanBeEmpty });
    }
  }
  close();
  return { groups, isRepeated };
}

export function readPattern(java: string): Pattern {
  if (java.length > LONGEST_PATTERN) throw pastLimit("The length of a regular expression", LONGEST_PATTERN);
  const parts: (string | typeof END)[] = [];
  const groups: (string | undefined)[] = [];
  const isMultiline = /\(\?[a-z]*m/.test(java);
  const tokens = [...java.matchAll(TOKEN)].map(([token]) => token);
  let depth = 0;

  for (const token of tokens) {
    let part: string | typeof END = token;
    if (isFlags(token) || token === "|") {
      // RE2 writes these as Java does.
    } else if (token.startsWith("(")) {
      if (isCapturing(token)) {
        groups.push(/\w+/.exec(token)?.[0]);
        part = "(";
      } else if (!/^\(\?[ims-]*:$/.test(token)) throw notTranslated(/[=!]$/.test(token) ? "A lookaround" : token);
      depth++;
    } else if (token === ")") {
      if (--depth < 0) throw invalid("A regular expression closes a bracket that it did not open");
    } else if (isQuantifier(token)) {
      if (/.\+$/.test(token)) throw notTranslated("A possessive quantifier");
      if (token.match(/\d+/g)?.some((count) => +count > MOST_REPEATS)) throw notTranslated("A count above 1,000");
    } else if (token === "[") throw invalid("A regular expression opens a [ that it does not close");
    else if ((token === "$" && !isMultiline) || token === "\\Z") part = END;
    else if (token.startsWith("[")) part = readClass(token);
    else if (token.startsWith("\\")) part = readEscape(token, false);
    else if (!"^$.".includes(token)) part = plain(token);
    parts.push(part);
  }
  if (depth > 0) throw invalid("A regular expression opens a bracket that it does not close");
  // What is tied to the start is tried once, so an empty match there does no harm.
  const inMiddle = emptyMatches(
    tokens,
    (token) => takesNothing(token) && token !== "\\A" && (token !== "^" || isMultiline),
  );
  return {
    source: (end) => parts.map((part) => (part === END ? end : part)).join(""),
    groups,
    hasEnd: parts.includes(END),
    hasBoundary: parts.includes("\\b") || parts.includes("\\B"),
    matchesEmpty: inMiddle.groups[0] as boolean,
    takesCharacter: emptyMatches(tokens, takesNothing).groups.map((canBeEmpty) => !canBeEmpty),
    repeatsEmpty: inMiddle.isRepeated,
    ligatures: /\(\?[a-z]*i/.test(java) ? ligaturesFor(java) : [],
  };
}

/** The Latin characters whose capitals are several letters. */
const LIGATURES = [..."ßﬀﬁﬂﬃﬄﬅﬆ"].map((sign) => [sign, sign.toUpperCase().toLowerCase()] as const);

/** The ligatures that the pattern's letters spell. One in the pattern itself would match several letters of any text. */
function ligaturesFor(java: string): Pattern["ligatures"] {
  const spelt = java.replace(/\\u([\da-f]{4})/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
  const own =
    [...spelt].find((sign) => sign.toLowerCase().toUpperCase().length > sign.length) ??
    [...spelt.matchAll(/\[(?!\^)((?:\\.|[^\]\\])*)\]([*+]?)/gsu)].find(([, body = "", repeat]) =>
      holdsSharpS(body, Boolean(repeat)),
    )?.[0];
  if (own) throw refused(`(?i) with ${own} in a regular expression`, "leave (?i) out, and apply lower to the text");
  return LIGATURES.filter(([, letters]) => spelt.toLowerCase().includes(letters));
}

/** A class with ß in it matches `ss`. That changes nothing where the class is repeated and has `s` too. */
function holdsSharpS(body: string, isRepeated: boolean): boolean {
  if (/\\([SD]|p\{Ll?\})/.test(body)) return !isRepeated;
  const spans = [...body.matchAll(/(.)-(.)/gsu)].some(([, from = "", to = ""]) => from < "ß" && to > "ß");
  return (spans || /\\[WP]/.test(body)) && !(isRepeated && /a-z|\\w/i.test(body.replaceAll("\\W", "")));
}

/** One member of a class: a character or an escape, maybe a range from it, and maybe a hyphen before the next member. */
const MEMBER = new RegExp(`(${ESCAPE}|.)(?:-(${ESCAPE}|.)(-(?=[^-]))?)?`, "gsu");
const isClassEscape = (token: string) => /^\\[dDwWsSpP]/.test(token);

function readClass(token: string): string {
  const [, negated = "", body = ""] = /^\[(\^?)(.*)\]$/s.exec(token) ?? [];
  if (/&&|\[/.test(body.replace(new RegExp(ESCAPE, "gsu"), "_"))) throw notTranslated("A class inside a class");
  const one = (member: string) => (member.startsWith("\\") ? readEscape(member, true) : plain(member));
  // Athena drops a hyphen that follows a range, as in `[a-z-_]`. After `\w` it starts a range at some earlier character.
  const members = body.replace(MEMBER, (_, from: string, to?: string) => {
    if (to === undefined) return one(from);
    if (!isClassEscape(from) && !isClassEscape(to)) return `${one(from)}-${one(to)}`;
    throw refused(`The range ${from}-${to} in a regular expression`, "write a hyphen as \\-");
  });
  return `[${negated}${members}]`;
}

function readEscape(token: string, inClass: boolean): string {
  const letter = token.slice(1);
  if (letter === "s") return inClass ? SPACES : `[${SPACES}]`;
  if (letter === "S") return inClass ? String.raw`\x00-\x08\x0e-\x1f!-\x{10ffff}` : `[^${SPACES}]`;
  if (/^([dDwWtnrf]|x[0-7][\da-fA-F]|[pP]\{[LMNPSZ][a-z]?\})$/.test(letter)) return token;
  if (/^[bBAz]$/.test(letter) && !inClass) return token;
  if (/^u[\da-f]{4}$/i.test(letter)) return `\\x{${letter.slice(1)}}`;
  if (letter.startsWith("Q") && !inClass) return plain(letter.slice(1).replace(/\\E$/, ""));
  if (/^[^a-zA-Z\d]$/u.test(letter)) return plain(letter);
  throw notTranslated(/^[1-9k]/.test(letter) ? "A back-reference" : `The escape ${token}`);
}

/** A replacement such as `$1-${name}` as RE2's `\1-\2`. */
export function readReplacement(java: string, { groups }: Pattern): string {
  return java.replace(/\\(.?)|\$(\d+|\{\w+\})?/gsu, (found, escaped?: string, reference?: string) => {
    if (escaped) return escaped === "\\" ? found : escaped;
    if (reference === undefined)
      throw invalid("In a replacement, write \\$ for a dollar sign and \\\\ for a backslash");
    // Java reads as many digits as still name a group.
    const digits = +reference.slice(0, 2) <= groups.length ? reference.slice(0, 2) : reference.slice(0, 1);
    const isNamed = reference.startsWith("{");
    const group = isNamed ? groups.indexOf(reference.slice(1, -1)) + 1 || Number.NaN : Number(digits);
    if (!(group <= groups.length)) throw invalid(`The replacement names ${found}, and the pattern has no such group`);
    if (group > 9) throw notTranslated("A reference to a group after the ninth");
    return `\\${group}${isNamed ? "" : reference.slice(digits.length)}`;
  });
}
