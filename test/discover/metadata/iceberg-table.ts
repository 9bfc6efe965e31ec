// Local Iceberg tables, written file by file. The interop suite reads ones that other programs wrote.
import { randomUUID } from "node:crypto";
import { linkSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { puffinFile } from "../../support/deletion-vectors.ts";
import { duckdb, quote, scratch } from "../../support/duckdb.ts";
import { icebergRecord, icebergWriter } from "../../support/iceberg-writer.ts";
import { savedCatalog } from "../sources/glue/catalog.ts";

function put(path, bytes) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, bytes);
}

/** DuckDB's FIELD_IDS option for these fields of a schema. */
function fieldIds(fields) {
  const partsOf = (type) =>
    type.fields ??
    (type.element
      ? [{ name: "element", id: type["element-id"], type: type.element }]
      : ["key", "value"].map((name) => ({ name, id: type[`${name}-id`], type: type[name] })));
  const idsOf = ({ id, type }) =>
    typeof type === "string" ? id : `{__duckdb_field_id: ${id}, ${fieldIds(partsOf(type))}}`;
  return fields.map((one) => `${quote(one.name)}: ${idsOf(one)}`).join(", ");
}

/** Takes the options of `icebergWriter`. Each method that writes a file gives its entry for a manifest. */
export async function icebergTable({ root = join(scratch(), "t"), ...options }) {
  const db = await duckdb();
  const writer = icebergWriter({ root, put, ...options });
  const newPath = (extension) => join(root, "data", `${randomUUID()}.${extension}`);

  /** `fields` are those of the schema that the file is written with; with none, it has no field ids. */
  async function data(query, { fields = options.schemas.at(-1), ...entry } = {}) {
    const path = newPath("parquet");
    mkdirSync(dirname(path), { recursive: true });
    const ids = fields.length > 0 ? `, FIELD_IDS {${fieldIds(fields)}}` : "";
    const [{ Count }] = await db.rows(`COPY (${query}) TO ${quote(path)} (FORMAT parquet${ids})`);
    return { path, size: statSync(path).size, rows: Number(Count), partition: [], ...entry };
  }

  return {
    ...writer,
    root,
    data,
    /** So many more files with the contents of this one. */
    copies: (file, length) =>
      Array.from({ length }, () => {
        const path = newPath("parquet");
        linkSync(file.path, path);
        return { ...file, path };
      }),
    /** `targets` are pairs of a data file and its deleted positions. */
    positionDeletes(targets, entry = {}) {
      const selects = targets.map(
        ([{ path }, rows]) => `SELECT ${quote(path)} AS file_path, unnest([${rows}]::BIGINT[]) AS pos`,
      );
      const fields = [
        { id: 2147483546, name: "file_path", type: "string" },
        { id: 2147483545, name: "pos", type: "long" },
      ];
      const { partition } = targets[0][0];
      return data(`${selects.join(" UNION ALL ")} ORDER BY ALL`, { fields, content: "positions", partition, ...entry });
    },
    equalityDeletes: (query, fields, entry = {}) =>
      data(query, { fields, content: "equality", equalityIds: fields.map(({ id }) => id), ...entry }),
    vector({ path: target, partition }, positions) {
      const [path, { bytes, ...place }] = [newPath("puffin"), puffinFile(target, positions)];
      put(path, bytes);
      const rows = positions.length;
      return { path, size: bytes.length, rows, partition, content: "positions", format: "PUFFIN", target, ...place };
    },
    /** Commits these manifests, and builds the table as `db.t`. */
    build: (manifests, buildOptions = {}) =>
      savedCatalog([icebergRecord("t", writer.commit(manifests), root)], buildOptions),
  };
}
