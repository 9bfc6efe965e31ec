import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import {
  type Document,
  type ErrorCode,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
} from "yaml";
import { messageOf, UsageError } from "../model/errors.ts";
import { isObject } from "../model/json.ts";
import type { ConfigFile } from "./options.ts";

const MAX_BYTES = 1_000_000;
const MAX_DEPTH = 32;
/** The `yaml` package's measure of how far aliases multiply a document. */
const MAX_ALIAS_COUNT = 1000;

export interface LoadedConfig extends ConfigFile {
  readonly content: Readonly<Record<string, unknown>>;
}

async function readText(file: string): Promise<string> {
  const bytes = await buffer(createReadStream(file, { end: MAX_BYTES })).catch((cause: unknown) => {
    throw new UsageError(`${file}: cannot read the configuration file (${messageOf(cause)}).`, { cause });
  });
  if (bytes.length > MAX_BYTES) throw new UsageError(`${file}: a configuration file may hold at most 1 MB.`);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new UsageError(`${file}: this is not UTF-8 text; save it as UTF-8.`, { cause });
  }
}

/** Where the key or item at `path` starts, or else the nearest of its parents that is written there. */
function offsetOf(document: Document, path: readonly PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    const item = isSeq(node) && typeof step === "number" ? node.items[step] : undefined;
    const start = pair?.key ?? item;
    if (!isNode(start)) break;
    offset = start.range?.[0] ?? offset;
    node = pair ? pair.value : item;
  }
  return offset;
}

type Refuse = (offset: number | undefined, fault: string) => never;

const TOO_DEEP = `nested more than ${MAX_DEPTH} levels deep.`;
const SYNTAX_FAULTS: Partial<Record<ErrorCode, string>> = {
  MULTIPLE_DOCS: "A second document starts here; keep one.",
  RESOURCE_EXHAUSTION: TOO_DEEP,
  TAG_RESOLVE_FAILED: "This is not a known tag; put a value that starts with ! in quotes.",
};

/** Refuses what valid YAML may hold but we will not read, and keeps as text the numbers that would not print back. */
function checkNodes(document: Document, refuse: Refuse): void {
  const anchors = new Set<string | undefined>();
  visit(document, {
    Scalar(_, node) {
      anchors.add(node.anchor);
      if (typeof node.value === "number" && String(node.value) !== node.source) node.value = node.source;
    },
    Alias(_, { source, range }, parents) {
      if (!anchors.has(source))
        refuse(range?.[0], `*${source} names no anchor; put a value that starts with * in quotes.`);
      if (parents.some((parent) => isCollection(parent) && parent.anchor === source)) {
        refuse(range?.[0], `the alias *${source} is inside its own anchor.`);
      }
    },
    Collection(_, node, parents) {
      anchors.add(node.anchor);
      if (parents.filter(isCollection).length >= MAX_DEPTH) refuse(node.range?.[0], TOO_DEEP);
      const seen = new Set<unknown>();
      for (const key of isMap(node) ? node.items.map((pair) => pair.key).filter(isScalar) : []) {
        if (seen.has(key.value)) refuse(key.range?.[0], `${key.source} is given twice; keep one.`);
        seen.add(key.value);
      }
    },
  });
}

/** Reads a YAML file. Numbers such as `012345678901` and `4.0` arrive as the text that was typed. */
export async function readConfigFile(file: string): Promise<LoadedConfig> {
  const lineCounter = new LineCounter();
  const placeAt = (offset = 0) => {
    const { line, col } = lineCounter.linePos(offset);
    return `${file}:${line}:${col}`;
  };
  const refuse: Refuse = (offset, fault) => {
    throw new UsageError(`${placeAt(offset)}: ${fault}`);
  };
  // The package's own check for repeated keys is quadratic.
  const options = { lineCounter, merge: true, prettyErrors: false, stringKeys: true, uniqueKeys: false };
  // YAML counts a lone CR as a line end. The package does not, and would take such a file for one long comment.
  const text = (await readText(file)).replace(/\r\n?/g, "\n");
  const document = parseDocument(text, options);
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) {
    const advice = text.includes("\u00a0") ? "replace the file's no-break spaces" : "check the indentation and quotes";
    refuse(fault.pos[0], SYNTAX_FAULTS[fault.code] ?? `${fault.message}; ${advice}.`);
  }
  checkNodes(document, refuse);
  let content: unknown;
  try {
    content = document.toJS({ maxAliasCount: MAX_ALIAS_COUNT }) ?? {};
  } catch (cause) {
    throw new UsageError(`${file}: its aliases cannot be expanded (${messageOf(cause)}).`, { cause });
  }
  if (!isObject(content)) refuse(0, 'expected lines of "key: value", such as "out: catalog.duckdb".');
  return {
    path: resolve(file),
    content,
    section: (key) => content[key] ?? undefined,
    placeOf: (path) => placeAt(offsetOf(document, path)),
  };
}
