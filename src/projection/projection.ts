import type { Column } from "../model/columns.ts";
import type { TableDefinition } from "../model/definition.ts";
import { UnsupportedError } from "../model/errors.ts";
import { asFolder, normaliseLocation } from "../model/location.ts";
import type { KeyValue } from "../model/snapshot.ts";
import { dateDomain } from "./date-domain.ts";
import { type Domain, enumDomain, injectedDomain, invalidProjection, type KeySettings } from "./domain.ts";
import { escapePathName } from "./hive-path.ts";
import { integerDomain } from "./integer-domain.ts";
import { isInjected, type Slot, type Template } from "./template.ts";

const TEMPLATE = "storage.location.template";

const DOMAINS = new Map<string, (settings: KeySettings, now: number) => Domain>([
  ["enum", enumDomain],
  ["integer", integerDomain],
  ["date", dateDomain],
  ["injected", injectedDomain],
]);

const propertiesOf = ({ layout }: TableDefinition) => (layout.kind === "projected" ? layout.properties : {});

/** Glue puts key names in lower case and leaves properties as they were typed, so an exact name only comes first. */
function indexOfName(names: readonly string[], name: string): number {
  const exact = names.indexOf(name);
  const lower = name.toLowerCase();
  return exact >= 0 ? exact : names.findIndex((other) => other.toLowerCase() === lower);
}

/** The property `projection.<key>.<name>`. */
export function keyProperty(definition: TableDefinition, key: Column, name: string): string | undefined {
  const properties = propertiesOf(definition);
  const wanted = `projection.${key.name}.${name}`;
  return properties[wanted] ?? Object.values(properties)[indexOfName(Object.keys(properties), wanted)];
}

function domainOf(definition: TableDefinition, key: Column, now: number): Domain {
  const optional = (name: string) => keyProperty(definition, key, name);
  const invalid = (name: string, fault: string) => invalidProjection(`projection.${key.name}.${name} ${fault}.`);
  function required(name: string, example: string): string {
    const value = optional(name);
    if (value) return value;
    throw invalid(name, `is missing; set it, for instance to "${example}"`);
  }
  const type = required("type", "date");
  const make = DOMAINS.get(type.trim().toLowerCase());
  if (!make) throw invalid("type", `is ${JSON.stringify(type)}; give one of ${[...DOMAINS.keys()].join(", ")}`);
  return make({ key, escaped: !propertiesOf(definition)[TEMPLATE], optional, required, invalid }, now);
}

function hiveFolders({ location, keys }: TableDefinition): Omit<Template, "domains"> {
  const labels = keys.map(({ name }) => `${escapePathName(name)}=`);
  return {
    head: asFolder(location) + (labels[0] ?? ""),
    slots: keys.map((_, key) => ({ key, tail: `/${labels[key + 1] ?? ""}` })),
  };
}

function templateFolders(template: string, { keys }: TableDefinition): Omit<Template, "domains"> {
  const names = keys.map(({ name }) => name);
  const [head = "", ...pieces] = asFolder(normaliseLocation(template)).split(/\$\{([^}]*)\}/);
  const slots: Slot[] = [];
  for (let index = 0; index < pieces.length; index += 2) {
    const key = indexOfName(names, pieces[index] as string);
    if (key < 0) {
      throw invalidProjection(
        `${TEMPLATE} has \${${pieces[index]}}, which is not a partition key (${names.join(", ")}); ` +
          "write its value in its place.",
      );
    }
    slots.push({ key, tail: pieces[index + 1] as string });
  }
  const absent = names.find((_, key) => !slots.some((slot) => slot.key === key));
  if (absent !== undefined) throw invalidProjection(`${TEMPLATE} lacks \${${absent}}; every key needs a place in it.`);
  return { head, slots };
}

/** Listing a table asks for its template several times in a row. */
let latest: { definition: TableDefinition; now: number; template: Template } | undefined;

/** Reads a table's projection properties, with `now` as NOW. Throws where they are wrong. */
export function templateOf(definition: TableDefinition, now: number): Template {
  if (latest?.definition !== definition || latest.now !== now) {
    latest = { definition, now, template: readTemplate(definition, now) };
  }
  return latest.template;
}

function readTemplate(definition: TableDefinition, now: number): Template {
  const domains = definition.keys.map((key) => domainOf(definition, key, now));
  const template = domains.length > 0 && propertiesOf(definition)[TEMPLATE];
  const { head, slots } = template ? templateFolders(template, definition) : hiveFolders(definition);
  const injected = slots.map(({ key }) => isInjected(domains[key] as Domain));
  if (slots.some(({ tail }, index) => tail === "" && injected[index] && injected[index + 1])) {
    throw new UnsupportedError(
      "ambiguous-projection",
      `${TEMPLATE} has two injected keys with nothing between them, so a listing cannot tell their values apart. ` +
        "Project one of them as an enum.",
    );
  }
  return { head, slots, domains };
}

/** Every value of one projected key. Undefined if it is not projected, is injected, or may have over `limit`. */
export function keyDomain(
  definition: TableDefinition,
  keyIndex: number,
  now: number,
  limit: number,
): KeyValue[] | undefined {
  const key = definition.keys[keyIndex];
  const domain = key && definition.layout.kind === "projected" ? domainOf(definition, key, now) : undefined;
  if (!domain || isInjected(domain) || domain.size > limit) return undefined;
  return [...new Set(Array.from(domain.texts(), domain.valueFor))];
}

/** The first few folders that a projection names, with `<key>` for an injected value. None for other layouts. */
export function expectedPrefixes(definition: TableDefinition, now: number, count: number): string[] {
  if (definition.layout.kind !== "projected") return [];
  const { head, slots, domains } = templateOf(definition, now);
  const prefixes: string[] = [];
  function choose(texts: readonly string[]): void {
    const domain = domains[texts.length];
    if (!domain) {
      prefixes.push(head + slots.map(({ key, tail }) => texts[key] + tail).join(""));
      return;
    }
    for (const text of isInjected(domain) ? [`<${definition.keys[texts.length]?.name}>`] : domain.texts()) {
      if (prefixes.length >= count) return;
      choose([...texts, text]);
    }
  }
  if (domains.every(({ size }) => size > 0)) choose([]);
  return prefixes;
}
