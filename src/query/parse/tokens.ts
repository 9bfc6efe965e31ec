export * from "../../duckdb/tokens.ts";
