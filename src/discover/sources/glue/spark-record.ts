import type { Table } from "@aws-sdk/client-glue";
import { UnsupportedError } from "../../../model/errors.ts";
import { splitKeys, type TableColumns } from "../../metadata/schemas/columns.ts";
import { invalidMetadata } from "../../metadata/schemas/json.ts";
import { sparkColumns } from "../../metadata/schemas/spark.ts";

const SCHEMA = "spark.sql.sources.schema";

/** Where Spark keeps a table's files. Its `Location` can be a placeholder. */
export function sparkLocation({ StorageDescriptor }: Table): string | undefined {
  return StorageDescriptor?.SerdeInfo?.Parameters?.path ?? StorageDescriptor?.Location;
}

/** The columns and keys that Spark keeps in a table's parameters. */
export function sparkTableColumns({ Parameters: parameters = {} }: Table): TableColumns {
  function series(count: string, item: string): string[] {
    const found: string[] = [];
    while (found.length < Number(parameters[`${SCHEMA}.${count}`] ?? 0)) {
      const name = `${SCHEMA}.${item}.${found.length}`;
      const value = parameters[name];
      if (value === undefined) throw invalidMetadata(`the parameter ${name}`, "is missing");
      found.push(value);
    }
    return found;
  }

  const schema = parameters[SCHEMA] ?? series("numParts", "part").join("");
  if (!schema) throw new UnsupportedError("no-columns", `Spark stored no ${SCHEMA} for it; declare its columns.`);
  return splitKeys(sparkColumns(schema, "timestamp"), series("numPartCols", "partCol"));
}
