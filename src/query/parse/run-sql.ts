export * from "../../duckdb/run-sql.ts";
