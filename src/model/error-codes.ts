/** The stable code of an error or a problem. docs/errors.md says what each means. */
// biome-ignore format: grouped as in the docs
export type ErrorCode =
  // Usage and output
  | "usage" | "nothing-matches" | "name-clash" | "name-taken" | "reserved-schema" | "ambiguous-file-name"
  | "bad-output" | "foreign-output" | "output-in-use" | "output-changed" | "locked" | "cannot-write"
  | "not-a-catalog" | "newer-format" | "newer-cache" | "wait-timeout" | "unexpected"
  | "suspect-loss" | "other-origin" | "not-refreshable"
  // AWS and storage
  | "missing-credentials" | "invalid-credentials" | "missing-region" | "clock-skew" | "access-denied" | "not-found"
  | "throttled" | "unreachable" | "aborted" | "aws-error" | "archived-object" | "directory-bucket"
  | "invalid-listing" | "unreadable" | "unreadable-key" | "unsupported-location" | "not-s3"
  // Kinds of table that are skipped
  | "view" | "federated" | "governed" | "hive-transactional" | "hudi" | "orc" | "ion" | "grok" | "sequence-file"
  | "rcfile" | "avro" | "iceberg" | "spark-stream" | "spark-provider" | "virtual" | "cloud" | "no-data"
  | "hidden-columns" | "unknown-serde" | "unknown-input-format" | "catalog-managed" | "other-catalog"
  // Definitions
  | "no-location" | "no-serde" | "no-columns" | "dead-link" | "invalid-column" | "duplicate-column" | "invalid-name"
  | "invalid-text" | "invalid-type" | "unsupported-type" | "type-too-deep" | "unsupported-column"
  | "unsupported-serde-option" | "unsupported-timestamp-format" | "invalid-regex" | "unsupported-regex"
  | "columns-changed" | "keys-changed" | "rejected-by-duckdb" | "not-expressible"
  // Partitions
  | "invalid-partition" | "invalid-partition-value" | "partition-schema-mismatch" | "invalid-projection"
  | "unsupported-projection" | "ambiguous-projection" | "invalid-prefix" | "too-many-files" | "too-many-formats"
  | "too-large"
  // Files and metadata
  | "invalid-parquet" | "parquet-column" | "conflicting-types" | "unreadable-text" | "unsupported-codec"
  | "mixed-formats" | "copied-file" | "tables-unknown" | "stray-files" | "archived-files" | "hidden-files"
  | "no-files" | "wrong-format" | "format-needed" | "invalid-manifest" | "missing-target" | "mixed-manifests"
  | "invalid-metadata" | "no-delta-log" | "delta-log-gap" | "invalid-flowfile-catalog" | "invalid-glue-json"
  | "truncated-save" | "saved-twice" | "table-not-saved" | "partitions-not-saved" | "unreadable-file"
  // Queries
  | "untranslatable-sql" | "missing-table" | "invalid-sql-file"
  | "invalid-query" | "not-a-select" | "query-failed" | "file-gone" | "missing-extension" | "s3-secret"
  // Verifying
  | "remote-query-failed" | "scan-limit";
