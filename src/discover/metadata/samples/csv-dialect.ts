import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { withEngine } from "../../../duckdb/engine.ts";
import { sql, text } from "../../../duckdb/sql.ts";
import { type Dialect, splitRows, usualWidth } from "./csv-rows.ts";
import type { Head } from "./head.ts";

const SEPARATORS = [",", "\t", ";", "|", "\x01"];
const ROWS_TO_JUDGE = 200;
const oneAtATime = pLimit(1);

/**
 * The separator and escape of a sample. DuckDB's sniffer chooses, but only among those that split the most rows evenly:
 * left alone, it answers one uneven row by reading the whole file as a single column.
 */
export async function dialectOf(head: Head): Promise<Dialect> {
  const named = /^sep=([,\t;|])[\r\n]/.exec(head.text)?.[1];
  const escapes = head.text.includes('\\"') ? ['"', "\\"] : ['"'];
  const separators = named ? [named] : SEPARATORS.filter((one, index) => index === 0 || head.text.includes(one));
  const scored = separators.flatMap((separator) =>
    escapes.map((escaper) => {
      const dialect = { separator, escape: escaper };
      const rows = splitRows(head, dialect, escapes.length > 1 ? Infinity : ROWS_TO_JUDGE);
      return { dialect, score: usualWidth(rows).count - rows.filter((row) => row.broken).length };
    }),
  );
  const top = Math.max(...scored.map(({ score }) => score));
  const tied = scored.filter(({ score }) => score === top).map(({ dialect }) => dialect);
  // Values often hold commas, but hardly a tab or Ctrl-A in every row, unless it pads the true separator.
  const controls = tied.filter(({ separator }) => separator < " " && !/^[^\t]*[,;|]\t/.test(head.text));
  const best = top > 0 && controls.length > 0 ? controls : tied;
  if (best.length === 1 || top <= 0) return best[0] as Dialect;
  const sniffed = await oneAtATime(() => sniff(head));
  const bySeparator = best.filter(({ separator }) => separator === sniffed.separator);
  return bySeparator.find((dialect) => dialect.escape === sniffed.escape) ?? bySeparator[0] ?? (best.at(-1) as Dialect);
}

async function sniff(head: Head): Promise<Dialect> {
  const folder = await mkdtemp(join(tmpdir(), "glue-duckdb-sample-"));
  try {
    const file = join(folder, "sample.csv");
    // Another separator fits as well here, so a comma between digits is more likely a decimal one.
    await writeFile(file, head.text.replace(/(?<=\d),(?=\d)/g, "."));
    const query = sql`SELECT Delimiter, Escape
      FROM sniff_csv(${text(file)}, all_varchar = true, quote = '"', comment = '', ignore_errors = true)`;
    const [row] = await withEngine(async (connection) => (await connection.runAndReadAll(query)).getRows());
    return { separator: String(row?.[0]), escape: String(row?.[1]) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
