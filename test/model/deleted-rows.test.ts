import fc from "fast-check";
import { expect, test } from "vitest";
import { countDeleted, decodeDeleted, encodeDeleted, uniteDeleted } from "../../src/model/deleted-rows.ts";

const run = fc.tuple(
  fc.oneof(
    fc.nat(20_000),
    fc.nat(2 ** 31).map((n) => n * 4),
  ),
  fc.oneof(fc.constant(1), fc.nat(30)),
);
const positions = fc
  .array(run)
  .map((runs) => runs.flatMap(([start, length]) => Array.from({ length }, (_, at) => start + at)));
const inOrder = (list) => [...new Set(list)].sort((a, b) => a - b);

test("the text gives its positions back, each once", () => {
  const property = fc.property(positions, positions, (some, others) => {
    expect(decodeDeleted(encodeDeleted(some))).toEqual(inOrder(some));
    const both = uniteDeleted([encodeDeleted(some), encodeDeleted(others)]);
    expect(decodeDeleted(both)).toEqual(inOrder([...some, ...others]));
    expect(countDeleted(both)).toBe(inOrder([...some, ...others]).length);
  });
  fc.assert(property, { seed: 18 });
});

test("the stored spelling is the documented one", () => {
  expect(encodeDeleted([3, 4, 5, 10, 100, 50_000])).toBe("3#3#(/)2 50000#1#");
});
