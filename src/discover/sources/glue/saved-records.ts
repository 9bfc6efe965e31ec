import type { Partition, Table, ViewDialect } from "@aws-sdk/client-glue";
import { z } from "zod";
import { CatalogError } from "../../../model/errors.ts";

/** Other SDKs save an absent field as null. */
const maybe = <T extends z.ZodType>(schema: T) =>
  schema
    .nullish()
    .transform((value) => value ?? undefined)
    .optional();

/** Glue holds text, but in a record that someone typed, `true` and `1` often lack their quotes. */
const scalar = z.union([z.string(), z.union([z.int(), z.boolean()]).transform(String)], "expected text");
const text = maybe(z.string());
const flag = maybe(z.boolean());
const parameters = maybe(z.record(z.string(), scalar));
const columns = maybe(z.array(z.object({ Name: z.string(), Type: text, Comment: text })));

const descriptor = maybe(
  z.object({
    Location: text,
    InputFormat: text,
    OutputFormat: text,
    Columns: columns,
    Parameters: parameters,
    SerdeInfo: maybe(z.object({ SerializationLibrary: text, Parameters: parameters })),
    SchemaReference: maybe(z.object({})),
  }),
);

const representation = z.object({
  Dialect: maybe(z.custom<ViewDialect>((dialect) => typeof dialect === "string")),
  ViewOriginalText: text,
  ViewExpandedText: text,
  IsStale: flag,
});

const table = z.object({
  Name: z.string(),
  Description: text,
  TableType: text,
  Parameters: parameters,
  PartitionKeys: columns,
  StorageDescriptor: descriptor,
  TargetTable: maybe(z.object({ DatabaseName: text, Name: text })),
  FederatedTable: maybe(z.object({ ConnectionName: text })),
  IsRegisteredWithLakeFormation: flag,
  ViewOriginalText: text,
  ViewDefinition: maybe(z.object({ Representations: maybe(z.array(representation)) })),
  IsMultiDialectView: flag,
  IsMaterializedView: flag,
});

const partition = z.object({ Values: z.array(scalar), StorageDescriptor: descriptor });

/** A record as it stands in a file. It is checked only once its table is wanted, so a bad one fails alone. */
export interface Saved {
  readonly file: string;
  readonly record: unknown;
}

export const checkTable = (saved: Saved): Table => check(table, saved, "record");
export const checkPartition = (saved: Saved): Partition => check(partition, saved, "partition");

function check<T>(schema: z.ZodType<T>, { file, record }: Saved, what: string): T {
  const result = schema.safeParse(record);
  if (result.success) return result.data;
  const faults = result.error.issues.slice(0, 3).map((issue) => `${issue.path.join(".")}: ${issue.message}`);
  throw new CatalogError(
    "invalid-glue-json",
    `its ${what} in ${file} is malformed (${faults.join("; ")}); correct it.`,
  );
}
