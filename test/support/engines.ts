import { fork } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";

const PACKAGES = { "1.4": "duckdb-1.4", "1.5": "duckdb-1.5", "2.0": "@duckdb/node-api" };

/** Each DuckDB line that a catalog must work in. */
export const ENGINES = Object.keys(PACKAGES);

/** That version of DuckDB in a child process. `rows` gives JSON-like objects; 64-bit integers and dates are text. */
export async function openEngine(version, { path = ":memory:", readOnly = false } = {}) {
  const settings = { autoinstall_known_extensions: "false", ...(readOnly && { access_mode: "READ_ONLY" }) };
  const program = new URL("./engine-process.mjs", import.meta.url);
  const child = fork(program, [PACKAGES[version], path, JSON.stringify(settings)], { execArgv: [] });
  const exited = once(child, "exit");
  const waiting = new Map();
  const answer = (id) => new Promise((resolve, reject) => waiting.set(id, { resolve, reject }));
  child.on("message", ({ id, rows, error }) => {
    if (error) waiting.get(id).reject(new Error(`DuckDB ${version}: ${error}`));
    else waiting.get(id).resolve(rows);
  });
  child.on("exit", () => {
    for (const { reject } of waiting.values()) reject(new Error(`DuckDB ${version} ended`));
  });
  await answer(0);

  const rows = (query) => {
    if (!child.connected) return Promise.reject(new Error(`DuckDB ${version} has ended`));
    child.send({ id: waiting.size, query });
    return answer(waiting.size);
  };
  return {
    rows,
    run: rows,
    async close() {
      if (child.connected) child.disconnect();
      await exited;
    },
  };
}

/** `openEngine`, closed when the test ends. */
export async function engine(version, options = {}) {
  const db = await openEngine(version, options);
  onTestFinished(db.close);
  return db;
}
