import type { ListPage, Store } from "./store.ts";

/** One table's part of the budget. */
interface TableShare {
  /** Lists when it is this table's turn. */
  readonly store: Store;
  /** Stops counting the table's objects, and drops the requests that it still has waiting. */
  release(): void;
}

interface Budget {
  /** How many pages may be under way. */
  readonly requests: number;
  /** Once the tables together hold this many objects, only the earliest goes on. */
  readonly objects: number;
}

interface OpenTable {
  objects: number;
  readonly waiting: (() => void)[];
}

/**
 * Bounds the memory of tables that are listed side by side. Requests go to the earliest table that can use them, so
 * large tables end and are released one after another, while small ones still fill every slot.
 */
export function fileBudget(store: Store, budget: Budget): () => TableShare {
  const tables = new Set<OpenTable>();
  let requests = 0;
  let objects = 0;

  function startWaitingRequests(): void {
    for (const { waiting } of tables) {
      for (; waiting.length > 0 && requests < budget.requests; requests++) waiting.shift()?.();
      if (requests >= budget.requests || objects >= budget.objects) return;
    }
  }

  async function list(table: OpenTable, fetch: () => Promise<ListPage>): Promise<ListPage> {
    await new Promise<void>((start) => {
      table.waiting.push(start);
      startWaitingRequests();
    });
    try {
      const page = await fetch();
      const { next } = page;
      table.objects += page.objects.length;
      if (tables.has(table)) objects += page.objects.length;
      return next ? { ...page, next: () => list(table, next) } : page;
    } finally {
      requests--;
      startWaitingRequests();
    }
  }

  return () => {
    const table: OpenTable = { objects: 0, waiting: [] };
    tables.add(table);
    return {
      store: {
        list: (request) => list(table, () => store.list(request)),
        read: (path, range) => store.read(path, range),
        bucketOf: (path, formerRegion) => store.bucketOf(path, formerRegion),
      },
      release() {
        if (tables.delete(table)) objects -= table.objects;
        startWaitingRequests();
      },
    };
  };
}
