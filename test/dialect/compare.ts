// Runs Athena's SQL on Trino, and its translation on each DuckDB, and lists the differences.
import { isDeepStrictEqual } from "node:util";
import { duckdbType, TranslationError } from "../../src/dialect/index.ts";
import { SAMPLE, translated } from "./sample.ts";

/** Expressions in one query. Trino takes far longer over many small queries than over a few large ones. */
const BATCH = 100;
const DUCKDB_BATCH = 8;
/** Our own error for a value of which we cannot give Athena's answer. */
const REFUSED_AT_RUN_TIME = /Could not convert string '[^']* is not translated for /;
/** The filter keeps Trino from folding each expression into each row while it plans. */
const WITH_SAMPLE = `WITH sample AS (SELECT * FROM (${SAMPLE}) WHERE random() < 2)`;

/** A value from either engine's JSON, in one form. Sums and library functions may differ in a float's last digits. */
export function plain(value, type) {
  if (value === null) return null;
  switch (type.kind) {
    case "double":
      return String(Number(Number(value).toPrecision(12)));
    case "real":
      // Trino sends a real's shortest digits, and DuckDB those of the double that holds it.
      return String(Number(Math.fround(value).toPrecision(6)));
    case "decimal":
      return value.replace(/^(-?)\./, "$10.");
    case "timestamp":
      return value.replace(/\.0*$|(\.\d*?)0+$/, "$1");
    case "json":
      return JSON.parse(value);
    case "char":
      return value.trimEnd();
    case "array":
      return value.map((element) => plain(element, type.element));
    case "row":
      return Object.values(value).map((field, index) => plain(field, type.fields[index].type));
    case "map": {
      const entries = Array.isArray(value) ? value.map(Object.values) : Object.entries(value);
      return Object.fromEntries(entries.map(([key, entry]) => [key, plain(entry, type.value)]));
    }
    default:
      return String(value);
  }
}

/** Gives one result or error for each item, splitting a batch that fails until the failing items stand alone. */
async function eachOrError(items, run) {
  try {
    return await run(items);
  } catch (error) {
    if (items.length === 1) return [error];
    const middle = items.length >> 1;
    return [...(await eachOrError(items.slice(0, middle), run)), ...(await eachOrError(items.slice(middle), run))];
  }
}

const byColumn = (rows, width) =>
  Array.from({ length: width }, (_, column) => rows.map((row) => Object.values(row)[column]));
const selecting = (list) => `SELECT ${list.join(",\n")} FROM sample ORDER BY id + 0`;
const alone = (text) => `SELECT ${text} AS v FROM sample`;
const expressionIn = ({ sql }) => /^SELECT (.*) AS "v"\nFROM/s.exec(sql)[1];

export const newTally = () => ({ compared: 0, refused: [], failedOnTrino: [], raised: [], differences: [] });

function translatedOrRefused(text, tally) {
  try {
    return translated(text);
  } catch (error) {
    if (!(error instanceof TranslationError)) throw error;
    tally.refused.push({ text, reason: error.reason });
    return undefined;
  }
}

/**
 * Each expression is compared on every row twice: inside a TRY, which shows that we fail where Trino does, and bare on
 * the rows where Trino has an answer. `engines` maps a version to a DuckDB that has the sample.
 */
export async function compareExpressions(cases, trino, engines, tally = newTally()) {
  for (let start = 0; start < cases.length; start += BATCH) {
    const batch = cases.slice(start, start + BATCH).flatMap(({ text, ...rest }) => {
      const bare = translatedOrRefused(alone(text), tally);
      return bare ? [{ text, ...rest, bare, type: bare.columns[0].type }] : [];
    });
    // A failure gives NULL, and a NULL gives a row that holds one.
    const answers = await eachOrError(batch, async (some) =>
      byColumn(
        await trino.rows(`${WITH_SAMPLE} ${selecting(some.map(({ text }) => `try(ROW(${text}))`))}`),
        some.length,
      ),
    );
    const checks = batch.flatMap(({ text, nests, operands, bare, type }, index) => {
      const answer = answers[index];
      if (answer instanceof Error) return tally.failedOnTrino.push({ text, reason: answer.message }) && [];
      tally.compared++;
      const expected = answer.map((row) => plain(row?.[0] ?? null, type));
      // Trino skips an operand once an earlier one is NULL. Outside a TRY we do not, and raise that operand's error.
      const answered = answer.flatMap((row, id) => (row && !(nests && row[0] === null) ? [id] : []));
      const tried = { text: `try(${text})`, sql: expressionIn(translated(alone(`try(${text})`))), type, expected };
      const on = (ids) => ({
        text,
        type,
        sql: `CASE WHEN id IN (${[-1, ...ids]}) THEN ${expressionIn(bare)} END`,
        expected: expected.map((value, id) => (ids.includes(id) ? value : null)),
        // DuckDB works out some constants as it binds, so one that fails can raise its error though no row asks for it.
        mayRaise: answered.length === 0,
      });
      async function withoutFailingOperands() {
        const rows = await trino.rows(`${WITH_SAMPLE} ${selecting(operands.map((one) => `try(ROW(${one}))`))}`);
        return on(answered.filter((id) => !rows[id].includes(null)));
      }
      return [tried, { ...on(answered), narrowed: operands.length > 0 && withoutFailingOperands }];
    });
    await Promise.all(Object.entries(engines).map(([version, db]) => checkColumns(checks, version, db, tally)));
  }
  return tally;
}

async function checkColumns(checks, version, db, tally) {
  const run = async (some) => {
    const list = some.map(({ sql }, index) => `${sql} AS v${index}`);
    const typed = some.map(
      ({ type }, index) => `{v: v${index}, ok: typeof(v${index}) = typeof(NULL::${duckdbType(type)})}`,
    );
    return byColumn(
      await db.rows(`SELECT ${typed} FROM (SELECT id, ${list} FROM sample AS _t1) ORDER BY id`),
      some.length,
    );
  };
  const columns = [];
  for (let start = 0; start < checks.length; start += DUCKDB_BATCH) {
    columns.push(...(await eachOrError(checks.slice(start, start + DUCKDB_BATCH), run)));
  }
  for (const [index, check] of checks.entries()) {
    let [column, { text, type, expected }] = [columns[index], check];
    const isAllowed = (error) => check.mayRaise || REFUSED_AT_RUN_TIME.test(error.message);
    // Any other error is allowed only on rows where an operand fails that Trino has skipped.
    if (column instanceof Error && !isAllowed(column) && check.narrowed) {
      const narrowed = await check.narrowed();
      [column] = await eachOrError([narrowed], run);
      expected = narrowed.expected;
      tally.raised.push({ text, version });
    }
    const differ = (detail) => tally.differences.push({ text, version, ...detail });
    if (column instanceof Error && isAllowed(column)) tally.raised.push({ text, version });
    else if (column instanceof Error) differ({ error: column.message.slice(0, 300) });
    else if (!column[0].ok) differ({ error: `Not of the type ${duckdbType(type)}` });
    else {
      const found = column.map(({ v }) => plain(v, type));
      const id = found.findIndex((value, row) => !isDeepStrictEqual(value, expected[row]));
      if (id >= 0) differ({ id, expected: expected[id], found: found[id] });
    }
  }
}

/** Rows in one form, sorted unless their order counts. */
export function comparable(rows, columns, ordered) {
  const byKey = (_, value) => (value?.constructor === Object ? Object.entries(value).sort() : value);
  const all = rows.map((row) =>
    JSON.stringify(
      Object.values(row).map((value, at) => plain(value, columns[at].type)),
      byKey,
    ),
  );
  return ordered ? all : all.sort();
}

export async function compareQueries(texts, trino, engines, tally = newTally()) {
  for (const text of texts) {
    const translation = translatedOrRefused(text, tally);
    if (!translation) continue;
    const whole = `${WITH_SAMPLE}${text.startsWith("WITH") ? `,${text.slice("WITH".length)}` : ` ${text}`}`;
    const answer = await trino.rows(whole).catch((error) => error);
    if (answer instanceof Error) {
      tally.failedOnTrino.push({ text, reason: answer.message });
      continue;
    }
    tally.compared++;
    const inForm = (rows) => comparable(rows, translation.columns, / ORDER BY [^)]*$/.test(text));
    const expected = inForm(answer);
    for (const [version, db] of Object.entries(engines)) {
      const found = await db.rows(translation.sql).then(inForm, (error) => [error.message.slice(0, 300)]);
      if (isDeepStrictEqual(found, expected)) continue;
      const at = [...found, ""].findIndex((row, index) => row !== expected[index]);
      tally.differences.push({ text, version, expected: expected[at], found: found[at] });
    }
  }
  return tally;
}
