import type { Table } from "@aws-sdk/client-glue";
import type { ErrorCode } from "../../../model/error-codes.ts";
import { UnsupportedError } from "../../../model/errors.ts";
import { isObject } from "../../../model/json.ts";

type TableKind = "iceberg" | "delta" | "spark" | "hive";

export const PROVIDER = "spark.sql.sources.provider";

/** A table parameter whose value is compared without case. */
export function setting(record: Table, name: string): string | undefined {
  return record.Parameters?.[name]?.toLowerCase();
}

export function isSymlink(inputFormat: string | undefined): boolean {
  return inputFormat?.endsWith(".SymlinkTextInputFormat") ?? false;
}

const NOT_FILES = /^(table|view|kinesis|kafka|dynamodb|mongodb|documentdb|redshift|mysql|postgresql|oracle|sqlserver)$/;

/** What we do not read, in the order of testing. SerDes that we do not read are in serdes/format-of.ts. */
const SKIPPED: readonly { code: ErrorCode; matches(record: Table): unknown; reason: string }[] = [
  {
    code: "federated",
    matches: (record) =>
      record.FederatedTable && !(isS3Tables(record.FederatedTable) && record.Parameters?.metadata_location),
    reason: "it is a federated table, which lives outside the catalog; query it in Athena.",
  },
  {
    code: "view",
    matches: (record) =>
      (/VIEW$/i.test(record.TableType ?? "") || record.IsMultiDialectView || record.IsMaterializedView) &&
      !record.Parameters?.metadata_location,
    reason: "it is a view whose SQL was not written for Athena; define it in a file for --sql.",
  },
  {
    code: "view",
    matches: (record) => setting(record, "table_type") === "iceberg-view",
    reason: "it is an Iceberg view, whose SQL was written for another engine; define it in a file for --sql.",
  },
  {
    code: "hudi",
    matches: (record) =>
      /hudi|hoodie/i.test(record.StorageDescriptor?.InputFormat ?? "") ||
      setting(record, PROVIDER)?.endsWith("hudi") ||
      setting(record, "table_type") === "hudi",
    reason: "it is a Hudi table, whose folders keep superseded files that would repeat rows; query it in Athena.",
  },
  {
    code: "hive-transactional",
    matches: (record) => setting(record, "transactional") === "true",
    reason: "it is a Hive ACID table, whose folders hold aborted and superseded writes; copy it to a plain table.",
  },
  {
    code: "governed",
    matches: (record) => record.TableType?.toUpperCase() === "GOVERNED",
    reason: "it is a governed table, whose files only Lake Formation knows; convert it to Iceberg.",
  },
  {
    code: "not-s3",
    matches: ({ Parameters, StorageDescriptor }) =>
      !/^s3[an]?:/i.test(StorageDescriptor?.Location ?? "") &&
      [Parameters, StorageDescriptor?.Parameters].some(
        (parameters) =>
          parameters?.connectionName ||
          [parameters?.typeOfData, parameters?.classification].some((kind) =>
            NOT_FILES.test(kind?.toLowerCase() ?? ""),
          ),
      ),
    reason: "it describes a database table or a stream, not files in S3; query it at its source.",
  },
];

/** How a record's rows are found. Throws UnsupportedError, with the reason, for a kind that we do not read. */
export function kindOf(record: Table): TableKind {
  const skipped = SKIPPED.find((kind) => kind.matches(record));
  if (skipped) throw new UnsupportedError(skipped.code, skipped.reason);
  const [type, provider] = [setting(record, "table_type"), setting(record, PROVIDER)];
  if (type === "iceberg" || isS3Tables(record.FederatedTable)) return "iceberg";
  if (type === "delta" || provider === "delta") return "delta";
  // Where Hive has no SerDe or types for a table, Spark stores one dummy column or none, and no real input format.
  const { InputFormat = "", Columns = [] } = record.StorageDescriptor ?? {};
  const dummy =
    InputFormat.endsWith(".SequenceFileInputFormat") ||
    Columns.every((column) => column.Name === "col" && column.Type === "array<string>");
  return provider && provider !== "hive" && dummy ? "spark" : "hive";
}

/** S3 Tables shows in Glue as federated, but its records name Iceberg metadata files that S3 serves. */
export function isS3Tables(federation: unknown): boolean {
  return isObject(federation) && federation.ConnectionName === "aws:s3tables";
}

export function assertNotFederated(federation: unknown): void {
  if (!federation || isS3Tables(federation)) return;
  throw new UnsupportedError(
    "federated",
    "it is a federated database, which lives outside the catalog; query it in Athena.",
  );
}
