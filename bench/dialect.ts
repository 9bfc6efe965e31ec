// Athena's SQL as we translate it, against the same query written for DuckDB by hand.
import assert from "node:assert/strict";
import { athenaType, loadTranslator } from "../src/dialect/index.ts";
import { parseHiveType } from "../src/model/hive-types.ts";
import { openDuckDB } from "../test/support/duckdb.ts";
import { openEngine } from "../test/support/engines.ts";
import { count, mediansInTurn, once, ratio, timed } from "./harness/measure.ts";
import type { Suite } from "./suite.ts";

const TIME = "TIMESTAMP '2026-01-01' + to_seconds(i * 7)";
const COLUMNS = {
  id: ["bigint", "i"],
  region: ["string", "['eu-west-1', 'us-east-1', 'ap-south-1'][i % 3 + 1]"],
  arn: ["string", "'arn:aws:ec2:eu-west-1:' || i % 97 || ':instance/i-' || i % 5000"],
  quantity: ["bigint", "i % 9 + 1"],
  cost: ["double", "i % 1000 / 8"],
  price: ["decimal(12,2)", "CAST(i % 100000 / 100 AS DECIMAL(12, 2))"],
  started: ["timestamp", TIME],
  logged: ["string", `strftime(${TIME}, '%Y-%m-%d %H:%M:%S')`],
  iso: ["string", `strftime(${TIME}, '%Y-%m-%dT%H:%M:%SZ')`],
  amount: ["string", "(i % 100000)::VARCHAR"],
  payload: ["string", `'{"user":{"id":' || i % 500 || ',"plan":"p' || i % 4 || '"},"page":"/item/' || i || '"}'`],
  receipt: ["string", `'{"id":' || i || ',"total":' || i % 9973 / 100 || ',"coupon":null,"currency":"EUR"}'`],
  event: [
    "string",
    `CAST({eventVersion: '1.08', userIdentity: {type: 'AssumedRole', arn: 'arn:aws:sts::123456789012:assumed-role/Admin/u' || i % 300},
     eventName: 'Get' || i % 40, awsRegion: 'eu-west-1', sourceIPAddress: '10.0.0.' || i % 200, requestID: md5(i::VARCHAR),
     readOnly: true, bytes: i % 9973} AS JSON)::VARCHAR`,
  ],
  url: ["string", "'https://shop' || i % 7 || '.example.com/item/' || i % 40000 || '?source=s' || i % 11"],
  tags: ["array<string>", "['t' || i % 5, 'u' || i % 7]"],
};

const EVENT_PATHS =
  "eventVersion eventName userIdentity.type userIdentity.arn awsRegion sourceIPAddress requestID readOnly bytes".split(
    " ",
  );

/** A query that differs only in the function that reads JSON. */
const ofJson = (query: string) => [query, query.replaceAll("json_extract_scalar", "json_extract_string")];

/** Athena's SQL, then DuckDB's. */
const QUERIES = {
  costs: [
    `SELECT date_trunc('month', started), region, split_part(arn, ':', 5), sum(CASE WHEN cost > 10 THEN cost ELSE 0 END),
     sum(quantity) / count(*) FROM t WHERE region <> 'ap-south-1' GROUP BY 1, 2, 3`,
    `SELECT date_trunc('month', started), region, split_part(arn, ':', 5), sum(CASE WHEN cost > 10 THEN cost ELSE 0 END),
     sum(quantity) // count(*) FROM t WHERE region <> 'ap-south-1' GROUP BY 1, 2, 3`,
  ],
  staging: [
    `SELECT date(date_parse(logged, '%Y-%m-%d %H:%i:%s')), upper(trim(region)), sum(CAST(amount AS bigint)) FROM t GROUP BY 1, 2`,
    `SELECT strptime(logged, '%Y-%m-%d %H:%M:%S')::DATE, upper(trim(region)), sum(amount::BIGINT) FROM t GROUP BY 1, 2`,
  ],
  money: Array(2).fill(
    "SELECT region, sum(CAST(cost * 2 AS decimal(16, 2))), sum(round(price * 3, 2)), sum(price * quantity) FROM t GROUP BY 1",
  ),
  iso: [
    "SELECT date(from_iso8601_timestamp(iso)), count(DISTINCT arn) FROM t GROUP BY 1",
    "SELECT iso::TIMESTAMP::DATE, count(DISTINCT arn) FROM t GROUP BY 1",
  ],
  json: ofJson("SELECT json_extract_scalar(payload, '$.user.plan'), count(*) FROM t GROUP BY 1"),
  "json-paths": ofJson(
    `SELECT json_extract_scalar(payload, '$.user.plan'), sum(CAST(json_extract_scalar(payload, '$.user.id') AS bigint)),
     max(json_extract_scalar(payload, '$.page')) FROM t GROUP BY 1`,
  ),
  "json-event": ofJson(
    `SELECT json_extract_scalar(event, '$.eventName'), count(DISTINCT json_extract_scalar(event, '$.userIdentity.arn')),
     sum(CAST(json_extract_scalar(event, '$.bytes') AS bigint)) FROM t GROUP BY 1`,
  ),
  "json-view": ofJson(
    `WITH staged AS (SELECT ${EVENT_PATHS.map((path, at) => `json_extract_scalar(event, '$.${path}') AS c${at}`)} FROM t)
     SELECT c1, c4, max(c6) FROM staged GROUP BY 1, 2`,
  ),
  "json-double": ofJson(
    "SELECT region, max(CAST(json_extract_scalar(receipt, '$.total') AS double)) FROM t GROUP BY 1",
  ),
  "json-fraction": ofJson(
    "SELECT json_extract_scalar(receipt, '$.total') AS total, count(*) FROM t GROUP BY 1 ORDER BY 1 LIMIT 9",
  ),
  "json-null": ofJson("SELECT json_extract_scalar(receipt, '$.coupon'), count(*) FROM t GROUP BY 1"),
  "json-missing": ofJson("SELECT json_extract_scalar(receipt, '$.gift'), count(*) FROM t GROUP BY 1"),
  url: [
    "SELECT url_extract_host(url), count(*) FROM t GROUP BY 1",
    "SELECT regexp_extract(url, '://([^/:?#]+)', 1), count(*) FROM t GROUP BY 1",
  ],
  regex: [
    "SELECT regexp_extract(arn, ':(\\d+):', 1), count(*) FROM t WHERE regexp_like(arn, 'i-[12]') GROUP BY 1",
    "SELECT regexp_extract(arn, ':(\\d+):', 1), count(*) FROM t WHERE regexp_matches(arn, 'i-[12]') GROUP BY 1",
  ],
  unnest: [
    "SELECT tag, sum(cost) FROM t CROSS JOIN UNNEST(tags) AS u(tag) GROUP BY 1",
    "SELECT tag, sum(cost) FROM (SELECT unnest(tags) AS tag, cost FROM t) GROUP BY 1",
  ],
  window: Array(2).fill(
    "SELECT arn, id FROM (SELECT arn, id, row_number() OVER (PARTITION BY arn ORDER BY started DESC) AS n FROM t) WHERE n = 1",
  ),
};

const columns = Object.entries(COLUMNS).map(([name, [type]]) => ({ name, type: athenaType(parseHiveType(type)) }));
const IN_EACH_VIEW = ["costs", "staging", "iso", "json", "json-paths", "regex", "unnest", "window"];
const VERSIONS = ["1.5", "2.0"];
const RUNS = 7;
const resolve = () => ({ sql: "t", columns });

const suite: Suite = (bench) => {
  const write = once(async () => {
    const db = await openDuckDB();
    const file = `${bench.folder()}/t.parquet`;
    const list = Object.entries(COLUMNS).map(([name, [, value]]) => `${value} AS ${name}`);
    await db.writeParquet(file, `SELECT ${list} FROM range(${bench.scaled(2_000_000, 10_000)}) AS numbers(i)`);
    db.close();
    return file;
  });

  async function compare(name, version, athena, byHand) {
    const [file, { parse }] = [await write(), await loadTranslator()];
    const db = await openEngine(version);
    bench.defer(db.close);
    await db.run(`CREATE VIEW t AS FROM '${file}'`);
    await db.run(`CREATE VIEW translated AS ${parse(athena).translate({ resolve }).sql}`);
    await db.run(`CREATE VIEW by_hand AS ${byHand}`);
    const read = (view) => () => timed(() => db.rows(`FROM ${view}`));
    const { translated, hand } = await mediansInTurn({ translated: read("translated"), hand: read("by_hand") }, RUNS);
    const rows = ({ result }) => result.map((row) => String(Object.values(row))).sort();
    assert.deepEqual(rows(translated), rows(hand));
    const label = `${name} on DuckDB ${version}: translated, against written by hand`;
    return { name: label, atMost: 1.3, ...ratio({ translated, hand }) };
  }

  async function translateMany() {
    const all = IN_EACH_VIEW.map((name) => QUERIES[name][0]);
    const parts = all.map((query, index) => `q${index} AS (${query})`);
    const views = Array.from(
      { length: bench.scaled(1000) },
      (_, at) => `WITH ${parts} SELECT ${at}, * FROM q${at % all.length}`,
    );
    const { ms } = await timed(async () => {
      const { parse } = await loadTranslator();
      for (const view of views) parse(view).translate({ resolve });
    });
    const detail = `${count(views.length)} views of ${count(views[0].length)} characters`;
    return { name: "translating views", value: ms / 1000, unit: "s", atMost: 10, detail };
  }

  return [
    { name: "translate", run: translateMany },
    ...Object.entries(QUERIES).flatMap(([name, [athena, byHand]]) =>
      VERSIONS.map((version) => ({ name: `${name}-${version}`, run: () => compare(name, version, athena, byHand) })),
    ),
  ];
};

export default suite;
