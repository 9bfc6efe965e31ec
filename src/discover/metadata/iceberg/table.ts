import { constants } from "node:buffer";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import type { TableDefinition } from "../../../model/definition.ts";
import { messageOf } from "../../../model/errors.ts";
import { isObject, textOf } from "../../../model/json.ts";
import type { DiscoveryContext, SourceTable } from "../../sources/source.ts";
import { tableColumns } from "../schemas/columns.ts";
import { icebergColumns } from "../schemas/iceberg.ts";
import { invalidMetadata, parseObject } from "../schemas/json.ts";

/** An Iceberg table with the columns of its metadata file: Glue's are approximate, and keep dropped ones. */
export async function resolveIceberg(
  definition: TableDefinition,
  { store }: DiscoveryContext,
): Promise<SourceTable | undefined> {
  if (definition.format.kind !== "iceberg") return undefined;
  const path = definition.format.metadataLocation;
  const stored = await store.read(path);
  const bytes = definition.format.gzip ? await unzip(stored, path) : stored;
  const metadata = parseObject(new TextDecoder().decode(bytes), path);
  const schemas = Array.isArray(metadata.schemas) ? metadata.schemas : [];
  const schema = schemas.find((one) => one?.["schema-id"] === metadata["current-schema-id"]) ?? metadata.schema;
  if (!schema) throw invalidMetadata(path, "lacks its current schema");
  const { notes, ...columns } = tableColumns(icebergColumns(schema));
  const comment = definition.comment ?? (isObject(metadata.properties) && textOf(metadata.properties.comment));
  return { definition: { ...definition, ...columns, ...(comment && { comment }) }, notes, listed: [] };
}

function unzip(bytes: Uint8Array, path: string): Promise<Uint8Array> {
  return promisify(gunzip)(bytes, { maxOutputLength: constants.MAX_STRING_LENGTH }).catch((cause) => {
    throw invalidMetadata(path, `cannot be read as gzip (${messageOf(cause)})`, cause);
  });
}
