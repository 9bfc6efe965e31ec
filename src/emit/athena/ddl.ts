import type { TableSnapshot } from "../../model/snapshot.ts";
import { type GlueColumn, type GlueRecord, glueRecordOf, notExpressible } from "./record.ts";

/** Athena limits a statement to 256 KiB. */
const PARTITIONS_A_STATEMENT = 100;

/**
 * The Athena statements that make a crawled or declared table: `CREATE EXTERNAL TABLE`, then `ALTER TABLE` for any
 * partitions that no projection finds. Throws UnsupportedError where no Athena table gives the same rows.
 */
export function athenaDdl(table: TableSnapshot): string {
  const { Table, Partitions } = glueRecordOf(table);
  const target = `${name(Table.DatabaseName)}.${name(Table.Name)}`;
  const statements = [createTable(target, Table)];
  for (let start = 0; start < Partitions.length; start += PARTITIONS_A_STATEMENT) {
    const added = Partitions.slice(start, start + PARTITIONS_A_STATEMENT).map(({ Values, StorageDescriptor }) => {
      const values = Table.PartitionKeys.map((key, index) => `${name(key.Name)} = ${literal(Values[index] ?? "")}`);
      return `  PARTITION (${values.join(", ")}) LOCATION ${literal(StorageDescriptor.Location)}`;
    });
    statements.push(`ALTER TABLE ${target} ADD IF NOT EXISTS\n${added.join("\n")}`);
  }
  return statements.map((statement) => `${statement};\n`).join("\n");
}

function createTable(target: string, table: GlueRecord["Table"]): string {
  const { Columns, SerdeInfo, InputFormat, OutputFormat, Location } = table.StorageDescriptor;
  const { EXTERNAL: _implied, ...parameters } = table.Parameters;
  const clauses = [
    list(`CREATE EXTERNAL TABLE ${target}`, Columns.map(column)) || `CREATE EXTERNAL TABLE ${target}`,
    table.Description && `COMMENT ${literal(table.Description)}`,
    list("PARTITIONED BY", table.PartitionKeys.map(column)),
    SerdeInfo && `ROW FORMAT SERDE ${literal(SerdeInfo.SerializationLibrary)}`,
    list("WITH SERDEPROPERTIES", properties(SerdeInfo?.Parameters ?? {})),
    InputFormat && `STORED AS INPUTFORMAT ${literal(InputFormat)}`,
    OutputFormat && `OUTPUTFORMAT ${literal(OutputFormat)}`,
    `LOCATION ${literal(Location)}`,
    list("TBLPROPERTIES", properties(parameters)),
  ];
  return clauses.filter(Boolean).join("\n");
}

const list = (keywords: string, items: readonly string[]) =>
  items.length > 0 ? `${keywords} (\n  ${items.join(",\n  ")}\n)` : "";

const column = ({ Name, Type, Comment }: GlueColumn) =>
  `${name(Name)} ${Type}${Comment ? ` COMMENT ${literal(Comment)}` : ""}`;

const properties = (settings: Readonly<Record<string, string>>) =>
  Object.entries(settings).map(([key, value]) => `${literal(key)} = ${literal(value)}`);

function name(identifier: string): string {
  if (/[`\p{Cc}]/u.test(identifier))
    throw notExpressible(`its DDL cannot spell the name ${JSON.stringify(identifier)}`);
  return `\`${identifier}\``;
}

/** DDL is parsed by Hive, where a backslash escapes and control characters are octal. */
function literal(value: string): string {
  const octal = (character: string) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `'${value.replace(/['\\]/g, "\\$&").replace(/[^ -~\u0080-\uffff]/g, octal)}'`;
}
