// An Iceberg table partitions by transforms of its columns, and each file by the spec of its own time. A column that
// every live file is partitioned by outright becomes a key. The other partition fields are hidden keys.
import type { ColumnType } from "../../../model/columns.ts";
import type { HiddenKey } from "../../../model/definition.ts";
import { foldName } from "../../../model/names.ts";
import type { KeyValue } from "../../../model/snapshot.ts";
import { isTemporal, timeOfText } from "../../../projection/key-value.ts";
import type { PartitionClock } from "../../../projection/partition-time.ts";
import { fieldById, type SchemaField } from "../table-files/schema-fields.ts";
import { instantText } from "../table-files/value-text.ts";
import type { PartitionTuple } from "./manifests.ts";
import { type PartitionField, specOf, type TableMetadata } from "./metadata.ts";
import { isTimeUnit, periodOf, TIME_UNITS } from "./transforms.ts";
import { type RawValue, valueText } from "./values.ts";

export interface Partitioning {
  readonly keys: readonly SchemaField[];
  readonly hiddenKeys: readonly HiddenKey[];
  /** Where every spec in use has a time transform. */
  readonly clock?: PartitionClock;
  /** The values of the keys and then the hidden keys. One that the tuple's spec lacks is NULL. */
  valuesOf(tuple: PartitionTuple): KeyValue[];
}

/** A partition field with the column that it transforms. */
interface Slot extends PartitionField {
  readonly source: SchemaField;
}

/** The types whose partition values have one exact spelling that DuckDB reads. */
const KEY_KINDS = new Set<ColumnType["kind"]>([
  "boolean",
  "int",
  "bigint",
  "decimal",
  "string",
  "date",
  "timestamp",
  "timestamptz",
]);

export function partitioningOf(
  metadata: TableMetadata,
  columns: readonly SchemaField[],
  specsInUse: Iterable<number>,
): Partitioning {
  const specs = [...new Set([metadata.defaultSpec, ...[...specsInUse].sort()])].map((id) => specOf(metadata, id));
  const slots = slotsOf(specs.flat(), columns);
  const isInEverySpec = (slot: Slot) => specs.every((spec) => spec.some((field) => same(field, slot)));
  const isKey = (slot: Slot) =>
    slot.transform === "identity" &&
    columns.includes(slot.source) &&
    KEY_KINDS.has(slot.source.type.kind) &&
    isInEverySpec(slot);
  // A view reads at least one column from its files.
  const keys = slots.filter(isKey).slice(0, columns.length - 1);
  const hidden = slots.filter((slot) => !keys.includes(slot));
  const all = [...keys, ...hidden];

  const taken = new Set(keys.map(({ source }) => foldName(source.name)));
  const unusedName = (name: string): string => (taken.has(foldName(name)) ? unusedName(`${name}_`) : name);
  const hiddenKeys = hidden.map((slot) => {
    const name = unusedName(slot.name);
    taken.add(foldName(name));
    return { name, type: typeOf(slot), ...(columns.includes(slot.source) && meaningOf(slot, isInEverySpec(slot))) };
  });

  const timed = specs.every((spec) =>
    hidden.some((slot) => isTimeUnit(slot.transform) && spec.some((field) => same(field, slot))),
  );
  return {
    keys: keys.map(({ source }) => source),
    hiddenKeys,
    ...(timed && { clock: clockOf(all) }),
    valuesOf: ({ spec, values }) =>
      all.map((slot) => textOf(values[specOf(metadata, spec).findIndex((field) => same(field, slot))] ?? null, slot)),
  };
}

function same(a: PartitionField, b: PartitionField): boolean {
  return a.sourceId === b.sourceId && a.transform === b.transform;
}

/** Each field once. One whose transform is void or unknown, or whose column is gone, says nothing about the rows. */
function slotsOf(fields: readonly PartitionField[], columns: readonly SchemaField[]): Slot[] {
  return fields.flatMap((field, index) => {
    const source = fieldById(columns, field.sourceId);
    // We spell no time in nanoseconds.
    const isIdentity = field.transform === "identity" && !source?.storedAs;
    const known = isIdentity || isTimeUnit(field.transform) || /^(bucket|truncate)\[/.test(field.transform);
    return source && known && fields.findIndex((other) => same(other, field)) === index ? [{ ...field, source }] : [];
  });
}

/** What a hidden key says of the top-level column that it transforms. */
function meaningOf({ transform, source }: Slot, isInEverySpec: boolean): Pick<HiddenKey, "period" | "bucket"> {
  const column = source.name;
  const count = Number(/^bucket\[(\d+)\]$/.exec(transform)?.[1]);
  if (count > 0) return { bucket: { column, count } };
  const isPeriod = isTimeUnit(transform) && isInEverySpec && isTemporal(source.type) && !source.storedAs;
  return isPeriod ? { period: { column, unit: transform } } : {};
}

/** A time transform's value is shown as the start of its period, and bytes in hex. */
function typeOf({ transform, source }: Slot): ColumnType {
  if (isTimeUnit(transform)) return { kind: transform === "hour" ? "timestamp" : "date" };
  if (transform.startsWith("bucket")) return { kind: "int" };
  return source.type.kind === "binary" ? { kind: "string" } : source.type;
}

function textOf(raw: RawValue, slot: Slot): KeyValue {
  if (raw === null || !isTimeUnit(slot.transform)) return valueText(raw, typeOf(slot));
  return instantText(periodOf(slot.transform, Number(raw)).start, typeOf(slot));
}

/** A partition starts when the period of its finest time transform does. */
function clockOf(slots: readonly Slot[]): PartitionClock {
  const finestFirst = TIME_UNITS.flatMap((unit) =>
    slots.flatMap(({ transform }, at) => (transform === unit ? [at] : [])),
  );
  const startOf = (value: KeyValue | undefined) => (value ? timeOfText(value) : undefined);
  return {
    keys: [],
    startOf,
    timeOf: (values) => startOf(finestFirst.map((at) => values[at]).find(Boolean)) ?? null,
  };
}
