import type { ListPage, Store } from "./store.ts";

/** One table's part of the budget. */
export interface Share {
  /** Lists when it is this table's turn. */
  readonly store: Store;
  /** The table is no longer in memory. Whatever it still waits to list is dropped. */
  release(): void;
}

export interface Budget {
  /** How many pages may be under way. */
  readonly requests: number;
  /** Once the tables together hold this many objects, only the earliest goes on. */
  readonly objects: number;
}

interface Holder {
  objects: number;
  readonly waiting: (() => void)[];
}

/**
 * Bounds the memory of tables that are listed side by side. Requests go to the earliest table that can use them, so
 * large tables end and are released one after another, while small ones still fill every slot.
 */
export function fileBudget(store: Store, budget: Budget): () => Share {
  const holders = new Set<Holder>();
  let requests = 0;
  let objects = 0;

  function admit(): void {
    for (const { waiting } of holders) {
      for (const start of waiting.splice(0, budget.requests - requests)) {
        requests++;
        start();
      }
      if (requests >= budget.requests || objects >= budget.objects) return;
    }
  }

  async function list(holder: Holder, fetch: () => Promise<ListPage>): Promise<ListPage> {
    await new Promise<void>((start) => {
      holder.waiting.push(start);
      admit();
    });
    try {
      const { next, ...page } = await fetch();
      holder.objects += page.objects.length;
      if (holders.has(holder)) objects += page.objects.length;
      return next ? { ...page, next: () => list(holder, next) } : page;
    } finally {
      requests--;
      admit();
    }
  }

  return () => {
    const holder: Holder = { objects: 0, waiting: [] };
    holders.add(holder);
    return {
      store: {
        list: (request) => list(holder, () => store.list(request)),
        read: (path, range) => store.read(path, range),
        bucketOf: (path) => store.bucketOf(path),
      },
      release() {
        if (holders.delete(holder)) objects -= holder.objects;
        admit();
      },
    };
  };
}
