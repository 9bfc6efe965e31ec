import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { runProgram } from "../../support/process.ts";
import { madeOnce, TOOLS } from "./conda.ts";

export const CHECKOUT = fileURLToPath(new URL("../../..", import.meta.url));

/** Runs npm as a user would: without the settings that `npm run` hands to its scripts about this checkout. */
export function npm(args, cwd) {
  const ours = Object.keys(process.env).filter((name) => /^npm_(package_|lifecycle_|config_local_prefix)/.test(name));
  const unset = Object.fromEntries(ours.map((name) => [name, undefined]));
  return runProgram("npm", [...args, "--no-audit", "--no-fund"], { cwd, env: unset });
}

export function emptyProject(folder) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
}

/**
 * A project outside the checkout that has installed the output of `npm pack`: `{ folder, bin }`. Its other
 * dependencies are kept between runs, since better-sqlite3 may have to be compiled.
 */
export async function installedPackage() {
  const packed = join(TOOLS, `packed-${process.pid}`);
  mkdirSync(packed, { recursive: true });
  try {
    const name = (await npm(["pack", "--silent", "--pack-destination", packed], CHECKOUT)).trim().split("\n").at(-1);
    const tarball = join(packed, name);
    const recipe = createHash("sha256").update(readFileSync(tarball)).digest("hex");
    const folder = await madeOnce(`installed-${process.versions.modules}`, recipe, async (project) => {
      emptyProject(project);
      await npm(["install", "--no-package-lock", tarball], project);
    });
    return { folder, bin: join(folder, "node_modules", ".bin", "glue-duckdb") };
  } finally {
    rmSync(packed, { recursive: true });
  }
}
