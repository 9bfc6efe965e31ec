/** Runs `work` and gives `{ ms, result }`. */
export async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, result };
}

/** The median of several `timed` runs. Slow work varies little, so it is not repeated for long. */
export async function median(work, runs = 5) {
  const samples = [];
  for (let spent = 0; samples.length % 2 === 0 || (samples.length < runs && spent < 2500); spent += samples.at(-1).ms) {
    samples.push(await timed(work));
  }
  return middleOf(samples);
}

export const middleOf = (samples) => samples.toSorted((a, b) => a.ms - b.ms)[samples.length >> 1];

/** By name, the median `{ ms }` that each of `measures` gives. They take turns, so that a drift in the machine's speed touches all. */
export async function mediansInTurn(measures, runs) {
  const sides = Object.entries(measures).map(([name, measure]) => ({ name, measure, samples: [] }));
  for (let run = 0; run < runs; run++) {
    for (const { measure, samples } of sides) samples.push(await measure());
  }
  return Object.fromEntries(sides.map(({ name, samples }) => [name, middleOf(samples)]));
}

/** Does the work on the first call, and gives the same result to later ones. */
export function once(work) {
  let result;
  return () => (result ??= work());
}

export const duration = (ms) => (ms < 1000 ? `${ms.toFixed(0)} ms` : `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 1)} s`);

/** A row's `value` and `detail` from two named times: `ratio({ glob, view })` is glob over view. */
export function ratio(times) {
  const [over, under] = Object.values(times);
  const figures = Object.entries(times).map(([name, { ms }]) => `${name} ${duration(ms)}`);
  return { value: over.ms / under.ms, detail: figures.join(", ") };
}

export const count = (number) => number.toLocaleString("en");

/**
 * The milliseconds that one core takes for a fixed piece of work like ours: making, parsing and sorting paths. Ratios
 * of CPU time to modelled latency compare between machines only where this figure is alike.
 */
export function cpuSpeed(): number {
  const times = Array.from({ length: 5 }, () => {
    const start = performance.now();
    const paths = Array.from({ length: 200_000 }, (_, index) => `s3://lake/t/${(index * 7919) % 200_003}.parquet`);
    JSON.parse(JSON.stringify(paths)).sort();
    return performance.now() - start;
  });
  return Math.min(...times);
}
