import { CatalogError, messageOf } from "../../../model/errors.ts";
import { isObject, type JsonObject } from "../../../model/json.ts";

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

/** The `fields` of a Spark, Iceberg or Avro struct. */
export function fieldsOf(struct: unknown): readonly (JsonObject & { readonly name: string })[] {
  const fields = isObject(struct) ? struct.fields : undefined;
  if (Array.isArray(fields) && fields.every((field) => typeof field?.name === "string")) return fields;
  throw invalidMetadata("the schema", "lacks a list of named fields");
}

export function invalidMetadata(what: string, fault: string, cause?: unknown): CatalogError {
  return new CatalogError("invalid-metadata", `${what} ${fault}; repair it with the program that wrote it.`, { cause });
}
