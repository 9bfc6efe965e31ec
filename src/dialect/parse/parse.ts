import { MOST_CHARACTERS, MOST_DEPTH, pastLimit } from "../limits.ts";
import { invalid } from "../refusal.ts";
import * as G from "./grammar.ts";
import { lineOf, readType } from "./read-names.ts";
import { readQuery } from "./read-query.ts";
import { bracketMarks, forgetShortcuts, takeShortcuts } from "./shortcuts.ts";
import type { Query, TypeSyntax } from "./syntax.ts";

/** One SELECT, WITH or VALUES statement, or the query of a CREATE VIEW. */
export function parseQuery(text: string): Query {
  const statement = parse(text, (parser) => parser.singleStatement()).statement();
  const isQuery = statement instanceof G.StatementDefaultContext || statement instanceof G.CreateViewContext;
  if (!isQuery) {
    const word = statement.start?.text?.toUpperCase();
    throw invalid(`Only a query is translated, and this statement starts with ${word}`, lineOf(statement));
  }
  try {
    return readQuery(statement.rootQuery());
  } catch (error) {
    throw error instanceof RangeError ? pastLimit("The depth of an expression", MOST_DEPTH) : error;
  }
}

export function parseTypeSyntax(text: string): TypeSyntax {
  return readType(parse(text, (parser) => parser.standaloneType()).getRuleContext(0, G.TypeContext) as G.TypeContext);
}

function parse<Tree>(text: string, rule: (parser: G.TrinoSqlParser) => Tree): Tree {
  if (text.length > MOST_CHARACTERS) throw pastLimit("The number of characters", MOST_CHARACTERS);
  const stream = new G.CommonTokenStream(new G.TrinoSqlLexer(G.CharStreams.fromString(text.replace(/^\ufeff/, " "))));
  stream.fill();
  const tokens = stream.getTokens().filter((token) => token.channel === G.Token.DEFAULT_CHANNEL);
  const marks = bracketMarks(tokens);

  let stoppedAt: G.Token | null | undefined;
  // The quick mode parses nearly all valid text. What it rejects gets ANTLR's full method.
  for (const quick of [true, false]) {
    stream.seek(0);
    const parser = new G.TrinoSqlParser(stream);
    parser.removeErrorListeners();
    parser.errorHandler = new G.BailErrorStrategy();
    parser.interpreter.predictionMode = quick ? G.PredictionMode.SLL : G.PredictionMode.LL;
    if (quick) takeShortcuts(parser, tokens, marks);
    try {
      const tree = rule(parser);
      if (stream.LA(1) === G.Token.EOF) return tree;
      stoppedAt = stream.LT(1);
    } catch (error) {
      if (error instanceof RangeError) throw pastLimit("The depth of an expression", MOST_DEPTH);
      if (!(error instanceof G.ParseCancellationException)) throw error;
      stoppedAt = (error.cause as G.RecognitionException | undefined)?.offendingToken ?? stream.LT(1);
    }
    forgetShortcuts();
  }
  const found = stoppedAt?.type === G.Token.EOF ? "its end" : JSON.stringify(stoppedAt?.text?.slice(0, 40));
  throw invalid(`The text is not one statement of Athena's SQL: there is a syntax error at ${found}`, stoppedAt?.line);
}
