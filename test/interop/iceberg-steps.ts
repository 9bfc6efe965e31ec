// Random changes to an Iceberg table, as statements for Trino. `id`, `ts` and `region` keep their names.

export const COLUMNS = `id bigint, region varchar, ts timestamp(6), n integer, f real, price decimal(9, 2),
  s row(a integer, b varchar, c real), l array(row(x integer, y varchar))`;

// biome-ignore format: a list of types
const ADDED_TYPES = [
  "integer", "varchar", "date", "timestamp(6) with time zone", "uuid", "time(6)", "varbinary", "boolean", "real",
  "map(varchar, row(v integer))", "row(q bigint)",
];

const SCALARS = {
  long: "i",
  int: "CAST(i % 50 - 20 AS integer)",
  float: "CAST(i / 10e0 AS real)",
  double: "i / 10e0",
  decimal: "CAST(i - 30 AS decimal(9, 2)) / 4",
  string: "ARRAY['eu', 'us', 'añ o/=%', 'it''s', ''][i % 5 + 1]",
  boolean: "i % 2 = 0",
  date: "date_add('day', i % 5, DATE '2026-03-01')",
  time: "date_add('minute', i, TIME '00:00:00.000001')",
  timestamp: "date_add('hour', 7 * i, TIMESTAMP '2026-03-01 00:00:00.000001')",
  timestamptz: "date_add('hour', i % 4 * 13, TIMESTAMP '2026-03-01 00:00:00.000001 UTC')",
  uuid: "CAST(md5(to_big_endian_64(i % 3)) AS uuid)",
  binary: "to_big_endian_64(-(i % 3))",
};

const kindOf = (type) => (typeof type === "string" ? type.split("(")[0] : type.type);

/** An expression of the row number `i`. Any value but `id` is NULL now and then. */
function valueFor({ id, type }) {
  if (id === 1) return "i";
  const nested = {
    struct: () => `ROW(${type.fields.map(valueFor)})`,
    list: () => `ARRAY[${valueFor({ id: type["element-id"], type: type.element })}]`,
    map: () => `MAP(ARRAY['k'], ARRAY[${valueFor({ id: type["value-id"], type: type.value })}])`,
  };
  // pyiceberg reads a NULL list of structs as an empty one.
  if (type.type === "list") return nested.list();
  return `IF((i + ${id}) % 11 > 0, ${SCALARS[kindOf(type)] ?? nested[type.type]()})`;
}

const TRANSFORMS = {
  long: ["bucket(@, 3)", "truncate(@, 40)"],
  int: ["truncate(@, 25)"],
  string: ["@", "@", "truncate(@, 1)", "bucket(@, 2)"],
  timestamp: ["day(@)", "day(@)", "month(@)", "year(@)", "hour(@)"],
  timestamptz: ["day(@)", "@"],
  date: ["@", "month(@)"],
  decimal: ["bucket(@, 2)"],
  boolean: ["@"],
  uuid: ["@"],
  binary: ["@"],
};

/**
 * Each gives a statement, or nothing where the table has no column to do it to. `table` has its `name`, its
 * `fields`, the ids of those that it was ever `partitionedBy`, and `ids`, new ones for this step.
 */
export function trinoSteps({ name, fields, partitionedBy, ids }, { pick, below }) {
  const [first, last] = [ids[0], ids.at(-1)];
  const rowsFrom = (start) => `SELECT ${fields.map((one) => `${valueFor(one)} AS ${one.name}`)}
    FROM UNNEST(sequence(${start}, ${last})) AS numbers(i)`;
  const free = fields.filter(({ id }) => id > 3 && !partitionedBy.includes(id));
  const structs = fields.filter(({ type }) => type.fields);
  const alter = (action) => action && `ALTER TABLE ${name} ${action}`;
  const withOne = (items, statement) => (items.length > 0 ? statement(pick(items)) : undefined);
  const inStruct = (statement) => withOne(structs, (one) => alter(statement(one, pick(one.type.fields))));
  const wider = { int: "bigint", float: "double", decimal: "decimal(24, 2)" };
  // A few names, so that one that was dropped or renamed comes back.
  const unused = (taken) =>
    pick(["n", "f", "a", "b", `c${first}`].filter((one) => taken.every((other) => other.name !== one)));

  return {
    insert: () => `INSERT INTO ${name} ${rowsFrom(first)}`,
    delete: () => `DELETE FROM ${name} WHERE id % 5 = ${below(5)}`,
    "delete a range": () => `DELETE FROM ${name} WHERE id BETWEEN ${below(first)} AND ${first - 10} AND region <> 'eu'`,
    update: () => `UPDATE ${name} SET region = 'moved', ts = ts + INTERVAL '1' DAY WHERE id % 7 = ${below(7)}`,
    merge: () => `MERGE INTO ${name} AS t USING (${rowsFrom(Math.max(0, first - 15))}) AS new ON t.id = new.id
      WHEN MATCHED AND t.id % 2 = 0 THEN DELETE
      WHEN MATCHED THEN UPDATE SET region = 'merged'
      WHEN NOT MATCHED THEN INSERT VALUES (${fields.map((one) => `new.${one.name}`)})`,
    compact: () => alter("EXECUTE optimize"),
    "add a column": () => alter(`ADD COLUMN ${unused(fields)} ${pick(ADDED_TYPES)}`),
    "drop a column": () => withOne(free, (one) => alter(`DROP COLUMN ${one.name}`)),
    "rename a column": () => withOne(free, (one) => alter(`RENAME COLUMN ${one.name} TO ${unused(fields)}`)),
    promote: () =>
      withOne(
        fields.filter(({ type }) => wider[kindOf(type)]),
        (one) => alter(`ALTER COLUMN ${one.name} SET DATA TYPE ${wider[kindOf(one.type)]}`),
      ),
    "add a field": () =>
      inStruct((one) => `ADD COLUMN ${one.name}.${unused(one.type.fields)} ${pick(["integer", "varchar"])}`),
    "drop a field": () =>
      inStruct((one, inner) => one.type.fields.length > 1 && `DROP COLUMN ${one.name}.${inner.name}`),
    "rename a field": () =>
      inStruct((one, inner) => `RENAME COLUMN ${one.name}.${inner.name} TO ${unused(one.type.fields)}`),
    repartition: () => alter(`SET PROPERTIES partitioning = ${partitioning(fields, { pick, below })}`),
  };
}

export function partitioning(fields, { pick, below }) {
  const chosen = fields.filter(({ id, type }) => TRANSFORMS[kindOf(type)] && below(id <= 3 ? 2 : 5) === 0).slice(0, 2);
  return `ARRAY[${chosen.map(({ name, type }) => `'${pick(TRANSFORMS[kindOf(type)]).replace("@", name)}'`)}]`;
}
