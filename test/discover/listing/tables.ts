/** `{ day: "date" }` gives the keys. */
export function definition(keys, layout, more = {}) {
  return {
    source: "glue",
    database: "db",
    name: "t",
    location: "s3://b/t",
    columns: [{ name: "id", type: { kind: "int" } }],
    keys: Object.entries(keys).map(([name, kind]) => ({ name, type: { kind } })),
    format: { kind: "parquet" },
    layout,
    ...more,
  };
}

export const unpartitioned = (more = {}) => ({ definition: definition({}, { kind: "unpartitioned" }, more) });

/** Each partition is `[location, ...values]`. */
export const registered = (keys, partitions, more = {}) => ({
  definition: definition(keys, { kind: "registered" }, more),
  registered: async () => partitions.map(([location, ...values]) => ({ location, values })),
});

/** Each key is `{ column, ...properties }`, where `column` is its type: a string unless given. */
export function projected(keys, template = undefined, more = {}) {
  const properties = template ? { "storage.location.template": template } : {};
  const types = {};
  for (const [key, { column = "string", ...own }] of Object.entries(keys)) {
    types[key] = column;
    for (const [name, value] of Object.entries(own)) properties[`projection.${key}.${name}`] = value;
  }
  return { definition: definition(types, { kind: "projected", properties }, more) };
}

export const date = (format, range, more = {}) => ({ type: "date", format, range, ...more });
export const integer = (range, more = {}) => ({ type: "integer", range, column: "int", ...more });
export const oneOf = (values, more = {}) => ({ type: "enum", values, ...more });
export const injected = { type: "injected" };

/** `[path, ...values]` for each file that the table reads. */
export const filesOf = ({ partitions }) =>
  partitions.flatMap(({ prefix, files, values }) => files.map(({ name }) => [prefix + name, ...values]));
