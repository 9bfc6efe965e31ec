// dist/src is the library, file for file, using the installed dependencies. dist/cli.js is a bundle, because Node
// loads a few large files much faster than hundreds of small ones.
import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

/** The licence of every package that has code in the bundle. */
function notices(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const sections = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    const texts = files.map((file) => readFileSync(join(folder, file), "utf8").trim());
    return [`${name} ${version} (${license})`, ...texts].join("\n\n");
  });
  return `${["The bundles hold code from these packages.", ...sections].join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}

rmSync("dist", { recursive: true, force: true });

// `npm run typecheck` checks the types.
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "--noCheck"], { stdio: "inherit" });

// Node cannot load the SQL parser's package as it is published, so the library has a bundle of the part that we use.
await build({
  entryPoints: ["src/dialect/parse/grammar.ts"],
  outdir: "dist/src/dialect/parse",
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  banner: { js: "// Holds code from other packages; their licences are in dist/cli/NOTICES.txt." },
  logLevel: "warning",
});

const { metafile } = await build({
  entryPoints: ["cli.ts"],
  outdir: "dist",
  chunkNames: "cli/[name]-[hash]",
  bundle: true,
  // Whatever sits behind an `import()` stays unloaded until it is needed.
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  mainFields: ["module", "main"],
  external: ["@duckdb/node-api", "better-sqlite3"],
  // Bundled CommonJS packages call `require` for Node's own modules.
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  metafile: true,
  logLevel: "warning",
});

chmodSync("dist/cli.js", 0o755);
writeFileSync("dist/cli/NOTICES.txt", notices(Object.keys(metafile.inputs)));
