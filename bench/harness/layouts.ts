// The shapes of table that the benchmarks use. Each takes a number of files and gives Glue's `keys`, the
// `partitions` that hold data, and a `projection` (and `template`) unless the partitions are registered.

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const START = Date.UTC(2014, 0, 1);
const FILES_IN_PARTITION = 10;

const HEX = Array.from({ length: 65_536 }, (_, value) => value.toString(16).padStart(4, "0"));
export const hex = (word) => HEX[word >>> 16] + HEX[word & 0xffff];

/** Scatters whole numbers one to one. */
export function scatter(number) {
  const mixed = Math.imul(number ^ (number >>> 15), 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 13), 0x85ebca6b) >>> 0;
}

export function uuid(seed) {
  const a = scatter(seed + 1);
  const b = scatter(a);
  const c = scatter(b);
  return `${hex(a)}-${HEX[b >>> 16]}-${HEX[b & 0xffff]}-${HEX[c >>> 16]}-${HEX[c & 0xffff]}${hex(scatter(c))}`;
}

/** Year, month, day, hour and minute, with their zeros. */
const clock = (time) => new Date(time).toISOString().split(/\D/, 5);
const date = (time, separator = "-") => clock(time).slice(0, 3).join(separator);
const integer = (range) => ({ type: "integer", range, digits: 2 });

/** Spreads the files evenly. `describe(index)` gives a partition's `values`, and its `folder` if that is not Hive's. */
function spread(files, describe, count = Math.ceil(files / FILES_IN_PARTITION)) {
  const before = (index) => Math.floor((index * files) / count);
  const partitions = Array.from({ length: count }, (_, index) => ({
    ...describe(index),
    files: before(index + 1) - before(index),
  }));
  return partitions.filter((partition) => partition.files > 0);
}

function registered(files, start = START) {
  return {
    keys: { year: "smallint", month: "tinyint", day: "tinyint", hour: "tinyint" },
    partitions: spread(files, (index) => ({ values: clock(start + index * HOUR).slice(0, 4) })),
  };
}

function projected(files) {
  const projection = {
    year: integer("2014,2030"),
    month: integer("1,12"),
    day: integer("1,31"),
    hour: integer("0,23"),
  };
  return { ...registered(files), projection };
}

/** As `projected`, with its last partition in the present hour. */
export function current(files) {
  const start = Date.now() - (Math.ceil(files / FILES_IN_PARTITION) - 1) * HOUR;
  const { projection } = projected(1);
  return { ...registered(files, start), projection: { ...projection, year: integer("2014,2099") } };
}

function daily(files) {
  return {
    keys: { dt: "date" },
    projection: { dt: { type: "date", format: "yyyy-MM-dd", range: "2014-01-01,NOW" } },
    partitions: spread(files, (index) => ({ values: [date(START + index * DAY)] }), 3652),
  };
}

function cloudtrail(files) {
  const accounts = [1, 2, 3, 4, 5].map((account) => String(100_000_000_000 + scatter(account) * 199));
  const regions = ["ap-south-1", "eu-central-1", "eu-west-1", "us-east-1", "us-east-2", "us-west-2"];
  return {
    keys: { account: "string", region: "string", day: "string" },
    projection: {
      account: { type: "enum", values: accounts },
      region: { type: "enum", values: [...regions, "ca-central-1", "sa-east-1"] },
      day: { type: "date", format: "yyyy/MM/dd", range: "2014/01/01,NOW" },
    },
    template: "AWSLogs/${account}/CloudTrail/${region}/${day}/",
    partitions: spread(files, (index) => {
      const values = [accounts[index % 5], regions[index % 6], date(START + Math.floor(index / 30) * DAY, "/")];
      return { values, folder: `AWSLogs/${values[0]}/CloudTrail/${values[1]}/${values[2]}/` };
    }),
  };
}

function minutes(files) {
  const range = "2014/01/01/00/00,NOW";
  return {
    keys: { minute: "string" },
    projection: {
      minute: { type: "date", format: "yyyy/MM/dd/HH/mm", range, interval: 1, "interval.unit": "MINUTES" },
    },
    template: "${minute}/",
    partitions: spread(files, (index) => {
      const minute = clock(START + index * MINUTE).join("/");
      return { values: [minute], folder: `${minute}/` };
    }),
  };
}

function injected(files) {
  return {
    keys: { device: "string", dt: "date" },
    projection: { device: { type: "injected" }, ...daily(0).projection },
    partitions: spread(files, (index) => ({
      values: [uuid(Math.floor(index / 10)), date(START + (index % 10) * DAY)],
    })),
  };
}

/** Five years of data, of which the projection admits a week. */
function window(files) {
  const days = 1826;
  const first = Math.floor(Date.now() / DAY - days + 1) * DAY;
  const describe = (index) => ({ values: [date(first + index * DAY)], outside: index < days - 7 });
  return {
    keys: { dt: "date" },
    projection: { dt: { type: "date", format: "yyyy-MM-dd", range: "NOW-6DAYS,NOW" } },
    partitions: spread(files, describe, days),
  };
}

function flat(files) {
  return { keys: {}, partitions: [{ values: [], files, hashed: true }] };
}

function scattered(files) {
  return {
    keys: { batch: "int" },
    partitions: spread(files, (index) => ({ values: [String(index)], folder: `${uuid(index)}/output/` })),
  };
}

/** Half of the files are in one partition. */
function skewed(files) {
  const layout = projected(Math.ceil(files / 2));
  layout.partitions[Math.max(0, (layout.partitions.length >> 1) - 1)].files += files >> 1;
  return layout;
}

/** A tenant before the time, and every key as text, as a crawler registers them. Nothing was tuned to this one. */
function tenants(files) {
  return {
    keys: { tenant: "string", dt: "string", hr: "string" },
    partitions: spread(
      files,
      (index) => {
        const time = START + Math.floor(index / 7) * HOUR;
        return {
          values: [`t-${scatter(index % 7) % 10 ** (1 + (index % 7))}x${index % 7}`, date(time), clock(time)[3]],
        };
      },
      files,
    ),
  };
}

/** Layouts that are queried, but left out of the builds' benchmarks. */
export const QUERY_LAYOUTS = { tenants };

export const LAYOUTS = { projected, registered, daily, cloudtrail, minutes, injected, window, flat, scattered, skewed };
