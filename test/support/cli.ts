import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { spawnProgram } from "./process.ts";

const tsx = pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href;

/** Node's arguments to run the CLI from its source. */
export const CLI = ["--import", tsx, fileURLToPath(new URL("../../cli.ts", import.meta.url))];

/** `npm run bench -- --installed` sets the variable. */
export const BUILT_CLI = process.env.INSTALLED_CLI ?? fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

/** These scripts have just built the bundle, which is what users run. Elsewhere it may be stale. */
const entry = ["test", "test:interop"].includes(process.env.npm_lifecycle_event) ? [BUILT_CLI] : CLI;

/** The running CLI, with `output` and `finished`. Options are `env`, `cwd` and `input`; see `spawnProgram`. */
export const spawnCli = (args, options = {}) => spawnProgram(process.execPath, [...entry, ...args], options);

/** Gives `{ code, signal, stdout, stderr }`. */
export const runCli = (args, options = {}) => spawnCli(args, options).finished;
