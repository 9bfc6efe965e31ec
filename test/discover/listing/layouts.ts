import { NOW } from "../../storage/memory-store.ts";
import { date, injected, integer, oneOf, projected, registered, unpartitioned } from "./tables.ts";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const REGIONS = ["ap-south-1", "ca-central-1", "eu-north-1", "eu-west-1", "eu-west-2", "sa-east-1", "us-east-1"];

const range = (count) => Array.from({ length: Math.ceil(count) }, (_, index) => index);
const pad = (value, width) => String(value).padStart(width, "0");
/** ISO texts of the latest `count` steps. */
const times = (count, step) => range(count).map((back) => new Date(NOW - back * step).toISOString());
const slashed = (time) => time.replace(/[-T:]/g, "/");

function hash(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  state = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
  state = Math.imul(state ^ (state >>> 13), 0xc2b2ae35);
  return pad(((state ^ (state >>> 16)) >>> 0).toString(16), 8);
}

const fill = (folders, total) =>
  folders.flatMap((folder, index) => range(total / folders.length).map((file) => `${folder}/${hash(index + file)}`));

function daily(total) {
  const days = times(Math.min(3650, total / 10), DAY).map((time) => time.slice(0, 10));
  return {
    days,
    paths: fill(
      days.map((day) => `s3://b/t/dt=${day}`),
      total,
    ),
  };
}

function skewed(total) {
  const partitions = range(Math.min(1000, total / 20)).map((index) => [`s3://b/t/p=${index}`, String(index)]);
  const huge = range(total - partitions.length).map((file) => `s3://b/t/p=42/part-${pad(file, 7)}-${hash(file)}`);
  return { partitions, paths: [...huge, ...partitions.map(([location]) => `${location}/a`)] };
}

/** Each makes a table with about `total` files, and a bucket that may hold more. */
export const LAYOUTS = {
  "hash names in one folder": (total) => ({ table: unpartitioned(), paths: fill(["s3://b/t"], total) }),
  "base64 names in one folder": (total) => ({
    table: unpartitioned(),
    paths: range(total).map((file) => `s3://b/t/x-${Buffer.from(hash(file), "hex").toString("base64url")}`),
  }),
  "counted names in one folder": (total) => ({
    table: unpartitioned(),
    paths: range(total).map((file) => `s3://b/t/part-${file}.parquet`),
  }),
  "padded names in one folder": (total) => ({
    table: unpartitioned(),
    paths: range(total).map((file) => `s3://b/t/part-${pad(file, 7)}-${hash(1)}-c000.snappy.parquet`),
  }),
  "epoch names in one folder": (total) => ({
    table: unpartitioned(),
    paths: range(total).map((file) => `s3://b/t/${NOW - file * 61_234}_${hash(file)}.json`),
  }),
  "dated names in one folder": (total) => ({
    table: unpartitioned(),
    paths: times(total, 5 * MINUTE).map((time, file) => `s3://b/t/E2EXAMPLE.${time.slice(0, 13)}.${hash(file)}`),
  }),
  "year, month, day and hour": (total) => {
    const two = (bounds) => integer(bounds, { digits: "2" });
    const folders = times(Math.min(17_000, total / 5), HOUR).map((time) =>
      time.replace(/(.*)-(..)-(..)T(..).*/, "s3://b/t/year=$1/month=$2/day=$3/hour=$4"),
    );
    return {
      table: projected({ year: integer("2020,2030"), month: two("1,12"), day: two("1,31"), hour: two("0,23") }),
      paths: fill(folders, total),
    };
  },
  "ten years of days, projected": (total) => ({
    table: projected({ dt: date("yyyy-MM-dd", "2000-01-01,NOW") }),
    paths: daily(total).paths,
  }),
  "ten years of days, registered": (total) => {
    const { days, paths } = daily(total);
    return {
      table: registered(
        { dt: "string" },
        days.map((day) => [`s3://b/t/dt=${day}`, day]),
      ),
      paths,
    };
  },
  "days of a little over a page": (total) => ({
    table: projected({ dt: date("yyyy-MM-dd", "2000-01-01,NOW") }),
    paths: fill(
      times(total / 1100, DAY).map((time) => `s3://b/t/dt=${time.slice(0, 10)}`),
      total,
    ),
  }),
  "minute folders": (total) => ({
    table: projected(
      { at: date("yyyy/MM/dd/HH/mm", "2015/01/01/00/00,NOW", { "interval.unit": "minutes" }) },
      "s3://b/t/${at}",
    ),
    paths: times(total, 5 * MINUTE).map((time) => `s3://b/t/${slashed(time).slice(0, 16)}/a`),
  }),
  "minute folders side by side": (total) => ({
    table: projected({ at: date("yyyyMMddHHmm", "201501010000,NOW", { "interval.unit": "minutes" }) }),
    paths: fill(
      times(total / 2, MINUTE).map((time) => `s3://b/t/at=${time.replace(/\D/g, "").slice(0, 12)}`),
      total,
    ),
  }),
  "random injected ids first": (total) => {
    const days = times(10, DAY).map((time) => time.slice(0, 10));
    const folders = range(total / 20).flatMap((id) => days.map((day) => `s3://b/t/${hash(id)}/${day}`));
    return {
      table: projected({ id: injected, dt: date("yyyy-MM-dd", "2020-01-01,NOW") }, "s3://b/t/${id}/${dt}/"),
      paths: fill(folders, total),
    };
  },
  "CloudTrail beside its digests": (total) => {
    const accounts = range(Math.min(total / 20_000, 10)).map((id) => pad(Number.parseInt(hash(id), 16), 12));
    const days = times(Math.min(365, total / 70), DAY).map((time) => slashed(time).slice(0, 10));
    const folders = (kind) =>
      accounts.flatMap((id) =>
        REGIONS.flatMap((region) => days.map((day) => `s3://b/AWSLogs/${id}/${kind}/${region}/${day}`)),
      );
    return {
      table: projected(
        { account: injected, region: oneOf(REGIONS.join()), day: date("yyyy/MM/dd", "NOW-2YEARS,NOW") },
        "s3://b/AWSLogs/${account}/CloudTrail/${region}/${day}",
      ),
      paths: [...fill(folders("CloudTrail"), total), ...fill(folders("CloudTrail-Digest"), total / 2)],
    };
  },
  "a week out of five years": (total) => {
    const folders = times(1826, DAY).map((time) => `s3://b/t/${slashed(time).slice(0, 10)}`);
    return {
      table: projected({ day: date("yyyy/MM/dd", "NOW-6DAYS,NOW") }, "s3://b/t/${day}/"),
      paths: [...fill(folders.slice(0, 7), total), ...fill(folders.slice(7), 50_000)],
    };
  },
  "partitions at unrelated locations": (total) => {
    const locations = range(total / 100).map((id) => `s3://b${id % 3}/${hash(id % 40)}/job-${hash(id)}`);
    const others = locations.map((location) => `${location}-log/a`);
    return {
      table: registered(
        { p: "int" },
        locations.map((location, id) => [location, String(id)]),
        { location: "s3://b0/" },
      ),
      paths: [...fill(locations, total), ...others],
    };
  },
  "one huge partition among tiny ones, registered": (total) => {
    const { partitions, paths } = skewed(total);
    return { table: registered({ p: "int" }, partitions), paths };
  },
  "one huge partition among tiny ones, projected": (total) => ({
    table: projected({ p: integer("0,9000000000", { column: "bigint" }) }),
    paths: skewed(total).paths,
  }),
};
