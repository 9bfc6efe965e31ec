// A table of JSON events by day, on disk or on the loopback S3, and a catalog that mirrors it.
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { projection, tableRecord } from "../../support/glue-records.ts";
import { awsLake, localLake } from "../lakes.ts";

export const lines = (...ids) => ids.map((id) => `${JSON.stringify({ id, note: `n${id}`, extra: id * 2 })}\n`).join("");

export const EVENTS = {
  columns: { id: "int", note: "string" },
  keys: { day: "date" },
  format: "json",
  parameters: projection({ day: { type: "date", format: "yyyy-MM-dd", range: "2020-01-01,NOW" } }),
};

/** The paths of the copies under a local mirror. */
export const copiesIn = (folder) =>
  existsSync(folder)
    ? readdirSync(folder, { recursive: true })
        .filter((name) => name.endsWith(".parquet"))
        .map((name) => join(folder, name))
        .sort()
    : [];

function mirroring(lake, more) {
  const mirror = `${lake.out}.mirror`;
  return {
    ...lake,
    ...more,
    mirror,
    copies: () => copiesIn(mirror),
    ids: (where = "true") => lake.column(`SELECT id FROM db.events WHERE ${where} ORDER BY id`),
    build: (options = {}) => lake.build({ mirror: ["^db$"], settle: 0, ...options }),
  };
}

export async function localEvents(fields = {}) {
  const lake = await localLake();
  lake.define("db.events", { ...EVENTS, ...fields });
  const pathOf = (day, name) => join(lake.locationOf("db.events"), `day=${day}`, name);
  return mirroring(lake, {
    pathOf,
    write(day, name, body) {
      mkdirSync(dirname(pathOf(day, name)), { recursive: true });
      writeFileSync(pathOf(day, name), body);
    },
    remove: (day, name) => rmSync(pathOf(day, name)),
  });
}

export async function s3Events(fields = {}) {
  const lake = await awsLake();
  const { aws } = lake;
  const pathOf = (day, name) => `s3://lake/db/events/day=${day}/${name}`;
  const define = (more = {}) =>
    aws.addTable(
      "db",
      tableRecord({ name: "events", location: "s3://lake/db/events/", ...EVENTS, ...fields, ...more }),
    );
  define();
  return mirroring(lake, {
    pathOf,
    define,
    write: (day, name, body, attributes = {}) => aws.put(pathOf(day, name), body, attributes),
    remove: (day, name) => aws.remove(pathOf(day, name)),
    /** The names of the table's objects that were fetched since the last call. */
    fetched() {
      const gets = aws.requests.filter(({ operation, key }) => operation === "GetObject" && key.startsWith("db/"));
      aws.clearRequests();
      return gets.map(({ key }) => key.split("/").at(-1)).sort();
    },
  });
}
