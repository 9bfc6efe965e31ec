import { SPELLINGS } from "../../../model/spellings.ts";
import type { Content } from "./probe.ts";

/** The column names of a file or a group of files, in lower case. */
export type Shape = ReadonlySet<string>;

/** Whether two shapes are one table's, given how many names they share and how many each has. */
type Likeness = (shared: number, a: number, b: number) => boolean;

// The less else there is to show that files belong together, the more columns they must share.
export const SHARE_ANY: Likeness = (shared) => shared > 0;
export const SHARE_HALF: Likeness = (shared, a, b) => shared * 2 >= Math.min(a, b);
export const SHARE_MOST: Likeness = (shared, a, b) => shared * 2 > Math.min(a, b);
/** More than two thirds of the names that either has. */
export const SHARE_NEARLY_ALL: Likeness = (shared, a, b) => shared * 3 > (a + b - shared) * 2;

const shapes = new WeakMap<Content, Shape>();

/** Empty for a file that could not be read. */
function shapeOf(content: Content): Shape {
  const shape = shapes.get(content) ?? new Set(namesOf(content).map((name) => name.toLowerCase()));
  shapes.set(content, shape);
  return shape;
}

function namesOf(content: Content): string[] {
  switch (content.kind) {
    case "parquet":
      return content.fields.map(({ name }) => name);
    case "json":
      return content.fields.map(([key]) => key);
    case "csv": {
      if (content.headed) return content.columns.map(({ name }) => name);
      // Two made-up names: all files without a header share the first, and those with the same types the second too.
      const typed = content.columns.map(({ fits }) =>
        fits?.[0] ? SPELLINGS[fits[0]].type.replace("double", "bigint") : "",
      );
      return ["\0headerless", `\0${typed.join()}`];
    }
    default:
      return [];
  }
}

export function alike(a: Shape, b: Shape, likeness: Likeness): boolean {
  if (a === b || a.size === 0 || b.size === 0) return true;
  let shared = 0;
  for (const name of a) if (b.has(name)) shared++;
  return likeness(shared, a.size, b.size);
}

export function unionShape(files: readonly { content: Content }[]): Shape {
  return new Set([...new Set(files.map(({ content }) => content))].flatMap((content) => [...shapeOf(content)]));
}

/** Puts each file with the first group that holds a file like it. Unreadable files join the first group. */
export function cluster<T extends { content: Content }>(files: readonly T[], likeness: Likeness): T[][] {
  const groups: { shapes: Shape[]; files: T[] }[] = [];
  const known = new Map<Content, (typeof groups)[number]>();
  for (const file of files) {
    const shape = shapeOf(file.content);
    const fits = ({ shapes }: { shapes: Shape[] }) =>
      shapes.length === 0 || shapes.some((one) => alike(one, shape, likeness));
    let group = known.get(file.content) ?? groups.find(fits);
    if (!group) {
      group = { shapes: [], files: [] };
      groups.push(group);
    }
    if (!known.has(file.content) && shape.size > 0) group.shapes.push(shape);
    known.set(file.content, group);
    group.files.push(file);
  }
  return groups.map((group) => group.files);
}
