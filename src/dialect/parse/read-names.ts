// Names, strings and types, from the grammar's tree.
import { invalid, refused } from "../refusal.ts";
import * as G from "./grammar.ts";
import type { TypeSyntax } from "./syntax.ts";

export type Node = G.ParserRuleContext;

export const lineOf = (node: Node): number => node.start?.line ?? 1;

/** A keyword or sign, in lower case. */
export const wordOf = (token: G.Token | null | undefined): string => token?.text?.toLowerCase() ?? "";

/** Refuses a construct under the keyword that it starts with. */
export function refuseNode(node: Node, construct = wordOf(node.start).toUpperCase()): never {
  throw refused(construct, undefined, lineOf(node));
}

/** An identifier in the case that it was written in. */
export function spellingOf(node: G.IdentifierContext): string {
  const text = node.getText();
  if (node instanceof G.BackQuotedIdentifierContext || node instanceof G.DigitIdentifierContext || text === '""') {
    throw invalid(`${text} is not a name in Athena's queries; write a name in double quotes`, lineOf(node));
  }
  return node instanceof G.QuotedIdentifierContext ? text.slice(1, -1).replaceAll('""', '"') : text;
}

export const nameOf = (node: G.IdentifierContext): string => spellingOf(node).toLowerCase();

export function readString(node: G.StringContext): string {
  const unquoted = (text: string) => text.slice(text.indexOf("'") + 1, -1).replaceAll("''", "'");
  if (!(node instanceof G.UnicodeStringLiteralContext)) return unquoted(node.getText());
  if (node.KW_UESCAPE()) refuseNode(node, "UESCAPE");
  return unquoted(node.getText()).replace(/\\(\\|[\da-f]{4}|\+(?:0[\da-f]|10)[\da-f]{4})?/gi, (_, code?: string) => {
    if (code === undefined || /^d[89a-f]/i.test(code)) throw invalid("A Unicode escape is malformed", lineOf(node));
    return code === "\\" ? code : String.fromCodePoint(Number.parseInt(code, 16));
  });
}

export function readType(node: G.TypeContext): TypeSyntax {
  const parameters = node.getRuleContexts(G.TypeParameterContext).map((parameter) => {
    const type = parameter.getRuleContext(0, G.TypeContext);
    return type ? readType(type) : Number(parameter.getText());
  });
  if (node instanceof G.GenericTypeContext) return { name: nameOf(node.identifier()), parameters };
  if (node instanceof G.DoublePrecisionTypeContext) return { name: "double", parameters };
  if (node instanceof G.DateTimeTypeContext || node instanceof G.TimeTypeContext) {
    return { name: wordOf(node.start) + (node.KW_WITH() ? " with time zone" : ""), parameters };
  }
  if (node instanceof G.IntervalTypeContext) {
    return {
      name: /year|month/i.test(node.getText()) ? "interval year to month" : "interval day to second",
      parameters,
    };
  }
  if (node instanceof G.RowTypeContext) {
    const fields = node.rowField().map((field) => {
      const [name, type] = [field.identifier(), readType(field.getRuleContext(0, G.TypeContext) as G.TypeContext)];
      return name ? { ...type, field: nameOf(name) } : type;
    });
    return { name: "row", parameters: fields };
  }
  const name = node instanceof G.LegacyMapTypeContext ? "map" : "array";
  return { name, parameters: node.getRuleContexts(G.TypeContext).map(readType) };
}
