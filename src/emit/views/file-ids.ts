// Most of a file list is the random id that writers end a name with. In base64 it takes 22 characters, not 32 or 36.
import { type Sql, sql } from "../../duckdb/sql.ts";

export interface IdPacking {
  /** The characters at the end of each name that the id takes. */
  readonly length: number;
  pack(names: readonly string[]): string[];
  /** The arguments of `concat` that give a packed name back. */
  unpack(packed: Sql): Sql;
}

const PACKED_LENGTH = 22;

const IDS = [
  { length: 36, pattern: /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/y, spell: (bytes: Sql) => sql`${bytes}::UUID` },
  { length: 32, pattern: /[0-9a-f]{32}/y, spell: (bytes: Sql) => sql`lower(hex(${bytes}))` },
];

/** A packing for names that all have the same kind of id just before their last `after` characters. */
export function idPacking(groups: readonly (readonly string[])[], after: number): IdPacking | undefined {
  const id = IDS.find(({ length, pattern }) =>
    groups.every((names) =>
      names.every((name) => {
        pattern.lastIndex = name.length - after - length;
        return name.length >= after + length && pattern.test(name);
      }),
    ),
  );
  if (!id) return undefined;
  return {
    length: id.length,
    pack(names) {
      // Padded to 18 bytes, each id has 24 characters of base64 to itself.
      const hex = `${names.map((name) => name.slice(-id.length)).join("0000")}0000`.replaceAll("-", "");
      const base64 = Buffer.from(hex, "hex").toString("base64");
      return names.map((name, at) => name.slice(0, -id.length) + base64.slice(at * 24, at * 24 + PACKED_LENGTH));
    },
    unpack: (packed) =>
      sql`left(${packed}, -${PACKED_LENGTH}), ${id.spell(sql`from_base64(right(${packed}, ${PACKED_LENGTH}) || '==')`)}`,
  };
}
