// Trino's client protocol: a POST starts a query, and each answer names the address of the next.
import { setTimeout as sleep } from "node:timers/promises";
import type { Sql } from "../../duckdb/sql.ts";
import { CatalogError, messageOf, UsageError } from "../../model/errors.ts";
import type { QueryResult, Remote, RunOptions } from "./remote.ts";

export interface TrinoOptions {
  /** Compare with this Trino, and not with Athena: `https://USER@HOST:PORT`. */
  readonly trino?: string;
  /** The default is the variable TRINO_PASSWORD. It is sent only over https. */
  readonly trinoPassword?: string;
  readonly dataSource?: string;
}

interface Page {
  readonly id: string;
  readonly nextUri?: string;
  readonly columns?: readonly { readonly name: string }[];
  readonly data?: readonly (readonly (string | null)[])[];
  readonly stats?: { readonly physicalInputBytes?: number };
  readonly error?: { readonly message: string };
}

/** A gateway in front of Trino sends these while it is busy. */
const TRY_AGAIN = new Set([429, 502, 503, 504]);
const MOST_ATTEMPTS = 8;
const FIRST_PAUSE_MS = 50;
/** Trino answers within a second or so, with or without rows. */
const TIMEOUT_MS = 120_000;

export function openTrino(options: TrinoOptions): Remote {
  const { trino = "", trinoPassword = process.env.TRINO_PASSWORD, dataSource = "hive" } = options;
  const { origin, user } = parseAddress(trino);
  if (trinoPassword && !origin.startsWith("https:")) {
    throw new UsageError(
      "TRINO_PASSWORD would cross the network as plain text; give --trino an https URL, or unset it.",
    );
  }
  const headers = {
    "X-Trino-User": user,
    "X-Trino-Source": "glue-duckdb",
    "X-Trino-Time-Zone": "UTC",
    ...(trinoPassword && { Authorization: `Basic ${Buffer.from(`${user}:${trinoPassword}`).toString("base64")}` }),
  };

  /** Only the path of `address` is used, so the password goes to no other host, and a gateway is not bypassed. */
  async function send(method: string, address: string, body?: string): Promise<Response> {
    const { pathname, search } = new URL(address, origin);
    for (let attempt = 1; ; attempt++) {
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      const request = { method, headers, body, signal, redirect: "manual" } as const;
      const response = await fetch(origin + pathname + search, request).catch((cause) => {
        const message = `Trino at ${origin} gave no answer (${messageOf(cause.cause ?? cause)}); check --trino.`;
        throw new CatalogError("unreachable", message, { cause });
      });
      if (!TRY_AGAIN.has(response.status) || attempt === MOST_ATTEMPTS) return response;
      await response.body?.cancel();
      await sleep(FIRST_PAUSE_MS * 2 ** (attempt - 1));
    }
  }

  async function pageOf(response: Response): Promise<Page> {
    const page = (await response.json().catch(() => undefined)) as Page | undefined;
    if (response.ok && page?.id) return page;
    if (response.status === 401 || response.status === 403) {
      const advice = "put your user in the URL, as in https://USER@HOST, and set TRINO_PASSWORD";
      throw new CatalogError("access-denied", `Trino at ${origin} refused the user ${user}; ${advice}.`);
    }
    const message = `${origin} did not answer as Trino does (HTTP ${response.status}); check --trino.`;
    throw new CatalogError("remote-query-failed", message);
  }

  async function run(query: Sql, { signal, onScanned }: RunOptions): Promise<QueryResult> {
    signal.throwIfAborted();
    const rows: string[][] = [];
    let names: string[] | undefined;
    let page = await pageOf(await send("POST", "/v1/statement", query));
    try {
      for (;;) {
        onScanned(page.stats?.physicalInputBytes ?? 0, page.nextUri !== undefined);
        if (page.error) {
          throw new CatalogError("remote-query-failed", `Trino's query ${page.id} failed: ${page.error.message}`);
        }
        names ??= page.columns?.map((column) => column.name);
        for (const row of page.data ?? []) rows.push(row.map((cell) => cell ?? ""));
        if (!page.nextUri) return { names: names ?? [], rows };
        signal.throwIfAborted();
        page = await pageOf(await send("GET", page.nextUri));
      }
    } finally {
      // Should this fail, Trino abandons a query that nobody polls.
      if (page.nextUri) await send("DELETE", page.nextUri).catch(() => {});
    }
  }

  return { name: "Trino", dataSource, run, close() {} };
}

/** No message repeats the address, since it may hold a password. */
function parseAddress(address: string): { origin: string; user: string } {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  const user = url?.username.replaceAll("%40", "@") || "glue-duckdb";
  if (url && /^https?:$/.test(url.protocol) && !url.password && url.pathname === "/" && !url.search) {
    return { origin: url.origin, user };
  }
  throw new UsageError(
    "--trino takes a URL with no path or password, such as https://USER@trino.example.com:8443. " +
      "Name the catalog with --data-source, and put a password in TRINO_PASSWORD.",
  );
}
