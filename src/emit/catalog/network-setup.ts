import { type Sql, sql, text } from "../../duckdb/sql.ts";

/** How one machine reaches the outside. */
export interface Network {
  /** The path of the certificates to trust. */
  readonly caBundle?: string;
  /** The proxy for a URL, if any. It is left out where the environment names no proxy at all. */
  readonly proxyFor?: (url: string) => URL | undefined;
  /** The statements go straight into a DuckDB, so they may hold the proxy's password. */
  readonly withPassword?: boolean;
}

const EXTENSIONS = "http://extensions.duckdb.org/";

/** Lets DuckDB download httpfs, which it does with a client that reads only its own settings. */
export function downloadStatements(network: Network): Sql[] {
  const proxy = network.proxyFor?.(EXTENSIONS);
  return proxy && fitsSettings(proxy, network) ? proxySettings(proxy) : [];
}

/** Lets httpfs reach these URLs. */
export function networkStatements(network: Network, urls: readonly string[]): Sql[] {
  const { caBundle, proxyFor } = network;
  const trust = caBundle ? [sql`SET GLOBAL ca_cert_file = ${text(caBundle)}`] : [];
  if (!proxyFor) return trust;
  const [proxy, ...others] = urls.map((url) => proxyFor(url));
  if (others.every((other) => other?.href === proxy?.href) && (!proxy || fitsSettings(proxy, network))) {
    return [...trust, ...proxySettings(proxy)];
  }
  // With no setting, curl reads the variables itself, password and NO_PROXY included. It is the default from 1.5 on.
  return [...trust, ...proxySettings(undefined), sql`SET GLOBAL httpfs_client_implementation = 'curl'`];
}

/** DuckDB parses its setting as `host:port`, which rules out TLS to the proxy and an IPv6 address. */
function fitsSettings(proxy: URL, { withPassword = false }: Network): boolean {
  const hasLogin = proxy.username !== "" || proxy.password !== "";
  return proxy.protocol === "http:" && !proxy.hostname.includes(":") && (withPassword || !hasLogin);
}

/** All three are always set: DuckDB 2.0 starts with HTTP_PROXY as its proxy, whatever NO_PROXY says. */
function proxySettings(proxy: URL | undefined): Sql[] {
  return [
    sql`SET GLOBAL http_proxy = ${text(proxy ? `${proxy.hostname}:${proxy.port || 80}` : "")}`,
    sql`SET GLOBAL http_proxy_username = ${text(decodeURIComponent(proxy?.username ?? ""))}`,
    sql`SET GLOBAL http_proxy_password = ${text(decodeURIComponent(proxy?.password ?? ""))}`,
  ];
}
