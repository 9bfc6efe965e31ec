// A branch whose files have deleted rows carries their positions as text, and leaves those rows out by a join. DuckDB
// expands the text only if the query reads the branch.
import { hash } from "node:crypto";
import { type Sql, sql, text } from "../../duckdb/sql.ts";
import { BASE, BETWEEN_PARTS, BETWEEN_PIECES, countDeleted, FIRST_DIGIT } from "../../model/deleted-rows.ts";
import { countFiles, type Partition } from "../../model/snapshot.ts";
import { type Paths, wholePaths } from "./file-list.ts";

const BETWEEN_FILES = "!";
/** Of a path's SHA-256. Two paths in a branch of a million share as many with a chance of one in 30 million. */
const DIGITS = 16;
/** A row is numbered by its file's place in the branch, and then by its position in the file. */
const ROWS_IN_A_FILE = 2 ** 40;
/**
 * DuckDB sizes a hash table by its rows, and copies of one value fill a single slot. So they leave the table mostly empty,
 * where a look-up that finds nothing takes half as long. A table that outgrows the CPU's cache gains nothing.
 */
const PADDING = { forEachRow: 2, most: 150_000 };

/** The characters that a path takes in a table's SQL, once the parts that paths share are left out. */
const TEXT_OF_A_PATH = 40;

/** The number of files whose paths would make the table's SQL as long as its own paths and deleted rows do. */
export function lengthInFiles(partitions: readonly Partition[]): number {
  let deletedText = 0;
  for (const { files } of partitions) for (const { deleted } of files) deletedText += deleted?.length ?? 0;
  return countFiles(partitions) + deletedText / TEXT_OF_A_PATH;
}

type Located = { readonly partition: Partition; readonly paths: Paths };

const hasDeleted = (members: readonly Located[]) =>
  members.some(({ partition }) => partition.files.some((file) => file.deleted));

/**
 * What the SELECT that calls the reader must add for `withoutDeleted`. It is the reader's virtual column: DuckDB 1.4
 * fails on the option of that name beside a `schema` of names.
 */
export function rowNumbers(members: readonly Located[]): Sql[] {
  return hasDeleted(members) ? [sql`file_row_number`] : [];
}

/** The branch without the deleted rows of these files. */
export function withoutDeleted(branch: Sql, members: readonly Located[]): Sql {
  if (!hasDeleted(members)) return branch;
  const files = members.flatMap(({ partition, paths }) =>
    wholePaths(paths).flatMap((path, at) => {
      const { deleted } = partition.files[at] ?? {};
      return deleted ? [{ digest: hash("sha256", path).slice(0, DIGITS), deleted }] : [];
    }),
  );
  // Places count from 1, so a file that is not listed has none.
  const digests = text(" ".repeat(DIGITS) + files.map(({ digest }) => digest).join(" "));
  const place = sql`instr(${digests}, substr(sha256(filename), 1, ${DIGITS})) // ${DIGITS + 1}`;
  const deleted = deletedRows(files.map((file) => file.deleted));
  const count = files.reduce((sum, file) => sum + countDeleted(file.deleted), 0);
  const padding = Math.min(PADDING.forEachRow * count, PADDING.most);
  // NOT IN always hashes the deleted rows. With ANTI JOIN, DuckDB may hash the table's instead. Unlike `+`, `|` checks no
  // overflow.
  return sql`SELECT * EXCLUDE (file_row_number) FROM (${branch})
      WHERE ((${place} * ${ROWS_IN_A_FILE}) | file_row_number) NOT IN (${deleted}
        UNION ALL SELECT -1 FROM range(${padding}))`;
}

function deletedRows(texts: readonly string[]): Sql {
  const lists = sql`SELECT string_split(${text(texts.join(BETWEEN_FILES))}, ${text(BETWEEN_FILES)}) AS texts`;
  const files = sql`SELECT unnest(texts) AS pieces, generate_subscripts(texts, 1) AS place FROM (${lists})`;
  const pieces = sql`SELECT place, string_split(unnest(string_split(pieces, ${text(BETWEEN_PIECES)})), ${text(BETWEEN_PARTS)}) AS parts FROM (${files})`;
  const parts = sql`SELECT place * ${ROWS_IN_A_FILE} + parts[1]::BIGINT AS origin, parts[2]::BIGINT AS run, string_split(parts[3], '') AS digits FROM (${pieces})`;
  const digit = (at: Sql) => sql`(ascii(digits[${at}]) - ${FIRST_DIGIT})`;
  // The rows of the run count up to 0, and the pairs from 1.
  const offset = sql`CASE WHEN n <= 0 THEN -n ELSE ${digit(sql`2 * n - 1`)} * ${BASE} + ${digit(sql`2 * n`)} END`;
  return sql`SELECT origin + ${offset} FROM (SELECT origin, digits, unnest(range(1 - run, len(digits) // 2 + 1)) AS n FROM (${parts}))`;
}
