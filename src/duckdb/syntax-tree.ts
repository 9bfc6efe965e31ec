// The JSON of DuckDB's `json_serialize_sql` and `json_deserialize_sql`.

/** A number that JavaScript would round or respell becomes `{"#": its text}`. */
export function readTree<Tree>(json: string): Tree {
  const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|(-?(?:\d[\d.eE+-]*|Infinity)|NaN)/g;
  return JSON.parse(
    json.replace(stringOrNumber, (all, number) => (number && !/^-?\d{1,15}$/.test(number) ? `{"#":"${all}"}` : all)),
  );
}

/** Without the places in the text, so that equal queries give equal JSON. */
export function writeTree(tree: object): string {
  const json = JSON.stringify(tree, (key, value) => (key.startsWith("query_location") ? undefined : value));
  return json.replace(/\{"#":"([^"]+)"\}/g, "$1");
}
