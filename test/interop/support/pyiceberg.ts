import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { condaEnvironment } from "./conda.ts";

export const pyicebergPython = async () =>
  join(await condaEnvironment("pyiceberg", ["pyiceberg", "pyarrow", "sqlalchemy"]), "bin/python");

/** Runs a Python script that answers each line of JSON with another. Gives `ask(request)` and `stop()`. */
export async function startPyiceberg(script, env = {}) {
  const options = { stdio: ["pipe", "pipe", "inherit"], env: { ...process.env, PYTHONWARNINGS: "ignore", ...env } };
  const child = spawn(await pyicebergPython(), [fileURLToPath(script)], options);
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async ask(request) {
      child.stdin.write(`${JSON.stringify(request)}\n`);
      const { value, done } = await answers.next();
      if (done) throw new Error(`pyiceberg ended at ${JSON.stringify(request)}`);
      return JSON.parse(value);
    },
    stop: () => void child.stdin.end(),
  };
}
