import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";

/** From the top down. A folder may import only from the layers after its own. */
const LAYERS = [
  ["commands"],
  ["explain", "verify", "schedule", "demo"],
  ["query"],
  ["build"],
  ["discover", "emit", "dialect"],
  ["storage", "cache", "projection", "config", "duckdb"],
  ["model"],
];
const FOLDERS = LAYERS.flat();
const layerOf = (folder) => LAYERS.findIndex((layer) => layer.includes(folder));

test("every folder of src has a layer", () => {
  const entries = readdirSync(new URL("../src", import.meta.url));
  expect(entries.filter((entry) => !FOLDERS.includes(entry))).toEqual(["index.ts"]);
});

test("the linter refuses exactly the imports that run up or sideways", () => {
  const project = mkdtempSync(join(tmpdir(), "glue-duckdb-layers-"));
  onTestFinished(() => rmSync(project, { recursive: true }));
  copyFileSync(new URL("../biome.json", import.meta.url), join(project, "biome.json"));
  const wrong = [];
  for (const from of FOLDERS) {
    mkdirSync(join(project, "src", from, "inner"), { recursive: true });
    for (const to of FOLDERS.filter((other) => other !== from)) {
      const files = {
        [`src/${from}/${to}.ts`]: `export { value } from "../${to}/value.ts";`,
        [`src/${from}/inner/${to}.ts`]: `export const load = () => import("../../${to}/inner/value.ts");`,
      };
      for (const [path, code] of Object.entries(files)) writeFileSync(join(project, path), code);
      if (layerOf(to) <= layerOf(from)) wrong.push(...Object.keys(files));
    }
  }

  const biome = createRequire(import.meta.url).resolve("@biomejs/biome/bin/biome");
  const args = [biome, "lint", "--vcs-enabled=false", "--reporter=github", "--max-diagnostics=none", "src"];
  const { stdout, status } = spawnSync(process.execPath, args, { cwd: project, encoding: "utf8" });
  const refused = [...stdout.matchAll(/noRestrictedImports,file=(?:[^,]*\/)?(src\/[^,]+)/g)].map(([, path]) => path);
  expect(refused.sort()).toEqual(wrong.sort());
  expect(status).toBe(1);
});
