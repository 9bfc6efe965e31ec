import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { fileBudget } from "../../src/storage/file-budget.ts";

test("over the limit only the earliest table lists, and all end", async () => {
  const page = async (left) => {
    await setImmediate();
    return { objects: Array(10).fill({}), folders: [], next: left > 1 ? () => page(left - 1) : undefined };
  };
  const takeShare = fileBudget({ list: () => page(20) }, { requests: 4, objects: 100 });
  let held = 0;
  let peak = 0;
  const counts = await Promise.all(
    Array.from({ length: 8 }, async () => {
      const { store, release } = takeShare();
      let count = 0;
      for (let found = await store.list({}); found; found = await found.next?.()) {
        count += found.objects.length;
        held += found.objects.length;
        peak = Math.max(peak, held);
      }
      held -= count;
      release();
      return count;
    }),
  );
  expect(counts).toEqual(Array(8).fill(200));
  // The limit, the earliest table, and the pages under way.
  expect(peak).toBeLessThanOrEqual(100 + 200 + 4 * 10);
});
