import { CatalogError, messageOf } from "../../../model/errors.ts";

export type JsonObject = Readonly<Record<string, unknown>>;

/** Parses a document that must be a JSON object. `what` names it in the error. */
export function parseObject(text: string, what: string): JsonObject {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch (cause) {
    throw invalidMetadata(what, `is not valid JSON (${messageOf(cause)})`, cause);
  }
  if (isObject(parsed)) return parsed;
  throw invalidMetadata(what, "is not a JSON object");
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The `fields` of a Spark, Iceberg or Avro struct. */
export function fieldsOf(struct: unknown): readonly (JsonObject & { readonly name: string })[] {
  const fields = isObject(struct) ? struct.fields : undefined;
  if (Array.isArray(fields) && fields.every((field) => typeof field?.name === "string")) return fields;
  throw invalidMetadata("the schema", "lacks a list of named fields");
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

export function invalidMetadata(what: string, fault: string, cause?: unknown): CatalogError {
  return new CatalogError("invalid-metadata", `${what} ${fault}; repair it with the program that wrote it.`, { cause });
}
