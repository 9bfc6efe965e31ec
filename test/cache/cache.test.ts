import { expect, test } from "vitest";
import { catalogCache } from "../../src/cache/cache.ts";

test("entries have the keys of cache format 1", async () => {
  const keys = [];
  const store = { enabled: true, get: ({ scope, subject, item }) => void keys.push(`${scope} ${subject} ${item}`) };
  const cache = catalogCache(store, { awsIdentity: async () => "me", usesLiveGlue: () => true, glueOrigin: () => [] });
  (await cache.table({ source: "glue", database: "DB", name: "É", location: "" })).get("definition");
  (await cache.table({ source: "crawl", database: "db", name: "t", location: "/t" })).get("listing", [["1"]]);
  (await cache.memo(["s3://lake"])).get("footer:s3://lake/a");
  expect(keys).toEqual([
    'me ["db","é"] ["glue",[]] definition',
    'local ["db","t"] ["crawl",false] listing 4oYQg2q3As01SVdRg5lh6frlT+xO4Y3EsxSGLBjD0QQ=',
    "me memo footer:s3://lake/a",
  ]);
});
