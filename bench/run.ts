import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { installedPackage } from "../test/interop/support/installed-package.ts";
import { LATENCY_MODEL } from "../test/support/fake-aws/latency.ts";
import { isolate } from "../test/support/isolate.ts";
import { cpuSpeed, duration, timed } from "./harness/measure.ts";
import type { Bench, Row, Suite } from "./suite.ts";

const SUITES = readdirSync(new URL(".", import.meta.url))
  .flatMap((file) => /^(.+)\.ts$/.exec(file)?.[1] ?? [])
  .filter((name) => !["run", "suite"].includes(name));

const USAGE = `npm run bench -- [SUITE...] [--only PATTERN] [--scale FRACTION] [--installed] [--list]

  SUITE     ${SUITES.join(", ")} (default: all)
  --only    run the cases whose names match this regular expression
  --scale   shrink the data, to see that the suites run; targets hold at 1
  --installed  pack and install the package, and run that CLI
  --list    print the cases' names

Example: npm run bench -- queries --only 'hourly|daily' --scale 0.1`;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: "string", default: "" },
    scale: { type: "string", default: "1" },
    installed: { type: "boolean" },
    list: { type: "boolean" },
    help: { type: "boolean" },
  },
});
const scale = Number(flags.scale);
if (flags.help || !(scale > 0) || positionals.some((name) => !SUITES.includes(name))) {
  console.log(USAGE);
  process.exit(flags.help ? 0 : 2);
}

if (flags.installed) process.env.INSTALLED_CLI = (await installedPackage()).bin;

const work = mkdtempSync(join(tmpdir(), "glue-duckdb-bench-"));
process.on("exit", () => rmSync(work, { recursive: true, force: true }));
process.on("SIGINT", () => process.exit(130));
isolate(work);
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

const tally = { met: 0, missed: 0, reported: 0, failed: 0 };

function print({ name, value, unit = "×", atLeast, atMost, detail }: Row) {
  const show = (figure: number) =>
    `${Number(figure.toPrecision(figure < 1000 ? 3 : 6))}${unit === "×" ? "" : " "}${unit}`;
  const target = atLeast !== undefined ? `≥ ${show(atLeast)}` : atMost !== undefined ? `≤ ${show(atMost)}` : "";
  const met = value >= (atLeast ?? value) && value <= (atMost ?? value);
  const verdict = target ? (met ? "met" : "missed") : "reported";
  tally[verdict]++;
  console.log(
    `| ${name.padEnd(60)} | ${show(value).padStart(10)} | ${target.padEnd(12)} | ${verdict.padEnd(8)} | ${detail} |`,
  );
}

async function runSuite(suiteName: string) {
  const cleanUps: (() => unknown)[] = [];
  const bench: Bench = {
    scaled: (count, least = 1) => Math.max(least, Math.round(count * scale)),
    defer: (cleanUp) => void cleanUps.unshift(cleanUp),
    folder() {
      const folder = mkdtempSync(join(work, `${suiteName}-`));
      bench.defer(() => rmSync(folder, { recursive: true, force: true }));
      return folder;
    },
  };
  try {
    const suite: Suite = (await import(`./${suiteName}.ts`)).default;
    const cases = (await suite(bench)).filter(({ name }) => new RegExp(flags.only).test(name));
    if (flags.list) return console.log(`${suiteName}: ${cases.map(({ name }) => name).join(" ")}`);
    if (cases.length > 0)
      console.log(`\n## ${suiteName}\n\n| Work | Result | Target | | Figures |\n|---|--:|---|---|---|`);
    for (const { name, run } of cases) {
      try {
        [await run()].flat().forEach(print);
      } catch (error) {
        tally.failed++;
        console.error(`${suiteName} ${name} failed:`, error);
      }
    }
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}

if (!flags.list) {
  console.log(`Node ${process.version} on ${availableParallelism()} cores of ${cpus()[0]?.model}, at scale ${scale}.`);
  console.log(`CPU speed: the reference work takes ${duration(cpuSpeed())} on one core.`);
  console.log(`AWS is a loopback server under a latency model: ${LATENCY_MODEL}.`);
}
const { ms } = await timed(async () => {
  for (const name of positionals.length > 0 ? positionals : SUITES) await runSuite(name);
});
const totals = Object.entries(tally).map(([verdict, count]) => `${count} ${verdict}`);
if (!flags.list) console.log(`\n${totals.join(", ")}, in ${duration(ms)}.`);
// A missed target is a result; a wrong answer is a failure.
process.exitCode = tally.failed > 0 ? 1 : 0;
