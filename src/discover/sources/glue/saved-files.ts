import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { CatalogError, messageOf } from "../../../model/errors.ts";
import { endOfJson } from "../../../model/json.ts";

/** The file itself, or the `.json` files directly in a folder. */
export function savedFiles(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const names = readdirSync(path).filter((name) => /^[^.].*\.json$/i.test(name));
  if (names.length === 0) throw invalidSave(path, "holds no .json file");
  return names.sort().map((name) => join(path, name));
}

/** The JSON documents in a file. Appending the output of several commands leaves them one after another. */
export function savedDocuments(file: string): unknown[] {
  const text = readText(file);
  const documents: unknown[] = [];
  const opening = /\S/g;
  for (let first = opening.exec(text); first; first = opening.exec(text)) {
    const line = () => text.slice(0, first.index).split("\n").length;
    if (first[0] !== "{" && first[0] !== "[") throw invalidSave(file, `has text that is not JSON on line ${line()}`);
    const end = endOfJson(text, first.index);
    if (end === undefined) throw invalidSave(file, `ends inside the JSON that starts on line ${line()}`);
    try {
      documents.push(JSON.parse(text.slice(first.index, end)));
    } catch (cause) {
      throw invalidSave(file, `has a fault in the JSON that starts on line ${line()} (${messageOf(cause)})`, cause);
    }
    opening.lastIndex = end;
  }
  if (documents.length === 0) throw invalidSave(file, "is empty");
  return documents;
}

function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (cause) {
    throw invalidSave(file, `cannot be read as UTF-8 text (${messageOf(cause)})`, cause);
  }
}

export function invalidSave(file: string, fault: string, cause?: unknown): CatalogError {
  return new CatalogError(
    "invalid-glue-json",
    `${file} ${fault}; --glue-json takes the output of \`aws glue get-tables --output json\` and ` +
      "`get-partitions`, saved as UTF-8.",
    { cause },
  );
}
