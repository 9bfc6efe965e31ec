// The parser that ANTLR generated from Trino's grammar. Node cannot load the package as it is published, and we use a
// twentieth of it, so scripts/build.mjs replaces this module with a bundle.
export * from "antlr4ng";
export { TrinoSqlLexer } from "dt-sql-parser/dist/lib/trino/TrinoSqlLexer.js";
export * from "dt-sql-parser/dist/lib/trino/TrinoSqlParser.js";
