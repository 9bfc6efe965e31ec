// A lake is `{ tables, partitions, files }`: Glue's records, and each `BUCKET/KEY` with its contents.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { discover } from "../../src/discover/discover.ts";
import { openDuckDB, quote } from "../support/duckdb.ts";

const HERE = dirname(fileURLToPath(import.meta.url));

export const SCENARIOS = readdirSync(HERE, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map((entry) => entry.name);

export function readScenario(name) {
  const json = (file) => JSON.parse(readFileSync(join(HERE, name, file), "utf8"));
  const { TableList: tables, Partitions: partitions = [] } = json("catalog.json");
  const root = join(HERE, name, "files");
  const paths = readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  const files = Object.fromEntries(paths.map((path) => [relative(root, path), readFileSync(path, "utf8")]));
  return { tables, partitions, files, expected: json("expected.json") };
}

/** Makes the objects under `folder`, as the README says, with `s3://` in their text replaced by `root`. */
export async function writeObjects(files, folder, root = `${folder}/`) {
  const db = await openDuckDB();
  try {
    for (const [key, given] of Object.entries(files)) {
      const path = join(folder, key);
      const contents = typeof given === "string" ? given.replaceAll("s3://", root) : given;
      mkdirSync(dirname(path), { recursive: true });
      if (key.endsWith(".sql")) await db.writeParquet(path.slice(0, -".sql".length), contents);
      else if (key.endsWith(".gz.txt")) writeFileSync(path.slice(0, -".txt".length), gzipSync(contents));
      else if (key.endsWith(".zst.txt")) {
        // Node 20 has no zstd.
        const options = "FORMAT csv, HEADER false, QUOTE '', ESCAPE '', COMPRESSION zstd";
        await db.run(
          `COPY (SELECT ${quote(contents.trimEnd())}) TO ${quote(path.slice(0, -".txt".length))} (${options})`,
        );
      } else writeFileSync(path, contents);
    }
  } finally {
    db.close();
  }
}

/** Writes a lake into `folder`, and gives the path of its Glue records. */
export async function writeLake({ tables, partitions = [], files }, folder) {
  await writeObjects(files, folder);
  const catalog = join(folder, "catalog.json");
  writeFileSync(
    catalog,
    JSON.stringify({ TableList: tables, Partitions: partitions }).replace(/s3a?:\/\//g, `${folder}/`),
  );
  return catalog;
}

/** The snapshot of a lake that is written into `folder`. */
export async function discoverLake(lake, folder) {
  return discover({ glueJson: [await writeLake(lake, folder)], cache: false });
}
