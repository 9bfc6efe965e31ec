import { resolve } from "node:path";
import { UsageError } from "../../../model/errors.ts";

/** Gives a function that replaces the longest `FROM` of these `FROM=TO` pairs that a path starts with. */
export function pathMapper(pairs: readonly string[]): (path: string) => string {
  const rules = pairs.map((pair) => {
    const [, from, to] = /^([^=]+)=(.+)$/s.exec(pair) ?? [];
    if (!from || !to) {
      throw new UsageError(
        `--path-map ${JSON.stringify(pair)} is not FROM=TO, such as /app/user_data=./flowfile_data.`,
      );
    }
    return { from: withoutLastSlash(slashed(from)), to: withoutLastSlash(to.includes("://") ? to : resolve(to)) };
  });
  rules.sort((a, b) => b.from.length - a.from.length);
  return (path) => {
    const stored = slashed(path);
    const rule = rules.find(({ from }) => `${stored}/`.startsWith(`${from}/`));
    return rule ? rule.to + stored.slice(rule.from.length) : path;
  };
}

/** A catalog written on Windows can be read elsewhere. */
function slashed(path: string): string {
  return /^([a-z]:|\\\\)/i.test(path) ? path.replaceAll("\\", "/") : path;
}

function withoutLastSlash(path: string): string {
  return path.replace(/\/$/, "");
}
