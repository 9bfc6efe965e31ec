// To choose between `(a)`, `(a, b)` and `(a) -> b`, ANTLR simulates the grammar over all that the brackets hold, and
// again for each bracket inside. That is nine tenths of the time that real views take to parse. The choice depends only
// on a few marks, so we let ANTLR make it once for each set of marks, and remember it.
import { MOST_NESTING, pastLimit } from "../limits.ts";
import { TrinoSqlLexer as Lexer, type Token, TrinoSqlParser } from "./grammar.ts";

const typeOfSign = (sign: string) => Lexer.literalNames.indexOf(`'${sign}'`);
const [OPEN, CLOSE, OPEN_SQUARE, CLOSE_SQUARE, COMMA, DOT] = [..."()[],."].map(typeOfSign);

/** Directly inside brackets, these decide what the brackets are. */
const DECIDING = new Set([
  ...[COMMA, Lexer.KW_FROM, Lexer.KW_IN, Lexer.KW_AS, Lexer.KW_SELECT, Lexer.KW_VALUES, Lexer.KW_TABLE, Lexer.KW_WITH],
  ...[Lexer.KW_UNION, Lexer.KW_INTERSECT, Lexer.KW_EXCEPT, Lexer.KW_ORDER, Lexer.KW_LIMIT, Lexer.KW_OFFSET],
]);
const ARROW = typeOfSign("->");

const choices = new Map<string, number>();

/** The marks of each opening bracket, by its token's index. Also refuses nesting past the limit. */
export function bracketMarks(tokens: readonly Token[]): Map<number, string> {
  const marks = new Map<number, string>();
  const open: { index: number; inside: Set<number> }[] = [];
  for (const [at, { type, tokenIndex, line }] of tokens.entries()) {
    if (type === OPEN || type === OPEN_SQUARE || type === Lexer.KW_CASE) {
      if (open.push({ index: tokenIndex, inside: new Set() }) > MOST_NESTING) {
        throw pastLimit("The nesting of brackets", MOST_NESTING, line);
      }
    } else if (type === CLOSE || type === CLOSE_SQUARE || type === Lexer.KW_END) {
      const closed = open.pop();
      if (tokens[at - 1]?.type === Lexer.ASTERISK) closed?.inside.add(Lexer.ASTERISK);
      if (tokens[at + 1]?.type === ARROW) closed?.inside.add(ARROW);
      if (closed) marks.set(closed.index, [...closed.inside].sort().join());
    } else if (DECIDING.has(type)) open.at(-1)?.inside.add(type);
  }
  return marks;
}

/** Makes the parser remember its slow choices. A wrong choice can only end in a syntax error. */
export function takeShortcuts(parser: TrinoSqlParser, tokens: readonly Token[], marks: Map<number, string>): void {
  const { interpreter, tokenStream: stream } = parser;
  const hasStarOfTable = tokens.some(({ type }, at) => type === DOT && tokens[at + 1]?.type === Lexer.ASTERISK);
  const marksAt = (ahead: number) => marks.get(stream.LT(ahead)?.tokenIndex ?? -1);

  const shapeOf = (decision: number): string | undefined => {
    const { ruleIndex, transitions } = interpreter.atn.decisionToState[decision] ?? {};
    const [first, second] = [stream.LA(1), stream.LA(2)];
    const startsRule = parser.context?.start === stream.LT(1);
    switch (ruleIndex) {
      case TrinoSqlParser.RULE_primaryExpression:
        if (!startsRule || transitions?.length === 2) return undefined;
        if (first === OPEN) return `(${marksAt(1)}`;
        if (second === OPEN) return `${first}(${marksAt(2)}`;
        return second === DOT ? undefined : `${first} ${second}`;
      case TrinoSqlParser.RULE_selectItem:
        if (!startsRule) return undefined;
        // Three alternatives are a value, `t.*` and `*`. Two are a bare column and any other value.
        if (transitions?.length === 2) return first === OPEN || second === OPEN ? "call" : undefined;
        if (!hasStarOfTable || first === Lexer.KW_CASE) return `${first === Lexer.ASTERISK}`;
        return second === DOT && stream.LA(4) !== DOT ? `.${stream.LA(3) === Lexer.ASTERISK}` : undefined;
      case TrinoSqlParser.RULE_qualifiedName:
        return `${first === DOT && second !== Lexer.ASTERISK}`;
      case TrinoSqlParser.RULE_columnRef:
        return `${first}`;
      default:
        return undefined;
    }
  };

  const predict = interpreter.adaptivePredict.bind(interpreter);
  interpreter.adaptivePredict = (input, decision, context) => {
    const shape = shapeOf(decision);
    if (shape === undefined) return predict(input, decision, context);
    const key = `${decision} ${shape}`;
    const choice = choices.get(key) ?? predict(input, decision, context);
    choices.set(key, choice);
    return choice;
  };
}

/** After a syntax error, which may have taught a wrong choice. */
export function forgetShortcuts(): void {
  choices.clear();
}
