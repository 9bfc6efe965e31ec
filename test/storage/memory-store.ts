import { CatalogError } from "../../src/model/errors.ts";
import { comparePaths, firstIndex, indexAfter } from "../../src/model/path-order.ts";

export const NOW = Date.UTC(2026, 2, 14, 9, 30);

/**
 * A bucket in memory with a clock of its own. Answers come in the order of a latency model: 30 ms and 0.07 ms a
 * key, and then 0.5 ms and 0.005 ms a key of one shared processor. `jitter` gives a factor for each latency.
 * Objects are paths, or `{ path, size, archive }`.
 */
export function memoryStore(objects, { pageSize = 1000, jitter = () => 1, denies = (_prefix) => false } = {}) {
  const details = new Map(objects.filter((object) => object.path).map((object) => [object.path, object]));
  const paths = objects.map((object) => object.path ?? object).sort();
  if (paths.some((path) => /[\ud800-\uffff]/.test(path))) paths.sort(comparePaths);
  const meter = { requests: 0, keys: 0, clock: 0, prefixes: [] };
  const pending = [];
  let answering = false;

  function answerNext() {
    pending.sort((a, b) => b.due - a.due);
    const { due, count, answer } = pending.pop();
    meter.clock = Math.max(meter.clock, due) + 0.5 + 0.005 * count;
    answer();
    // Whatever that answer leads to is asked for before the next turn.
    setImmediate(() => {
      answering = pending.length > 0;
      if (answering) answerNext();
    });
  }

  async function pageFrom(start, request) {
    const { prefix, after = "", shallow } = request;
    const page = { objects: [], folders: [] };
    let index = start;
    while (paths[index]?.startsWith(prefix) && page.objects.length + page.folders.length < pageSize) {
      const path = paths[index];
      const folder = shallow ? path.slice(0, path.indexOf("/", prefix.length) + 1) : "";
      if (!folder) page.objects.push({ path, size: 1, modified: 0, etag: "", ...details.get(path) });
      else if (comparePaths(folder, after) > 0) page.folders.push(folder);
      const from = index;
      index += folder ? firstIndex(paths.length - from, (step) => !paths[from + step].startsWith(folder)) : 1;
    }
    const count = page.objects.length + page.folders.length;
    meter.requests++;
    meter.keys += count;
    meter.prefixes.push(prefix);
    await new Promise((answer) => {
      pending.push({ due: meter.clock + (30 + 0.07 * count) * jitter(), count, answer });
      if (!answering) setImmediate(answerNext);
      answering = true;
    });
    return paths[index]?.startsWith(prefix) ? { ...page, next: () => pageFrom(index, request) } : page;
  }

  const store = {
    async list(request) {
      if (denies(request.prefix)) throw new CatalogError("access-denied", `Access to ${request.prefix} is denied.`);
      const first = firstIndex(paths.length, (index) => comparePaths(paths[index], request.prefix) >= 0);
      return pageFrom(Math.max(first, indexAfter(paths, request.after ?? "")), request);
    },
    read: () => Promise.reject(new Error("This store holds no bytes.")),
    bucketOf: async (path) => ({ name: path.split("/")[2], region: "us-east-1" }),
  };
  return { meter, context: { store, now: NOW, maxFiles: 10_000_000 } };
}
