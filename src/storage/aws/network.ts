import { accessSync, constants } from "node:fs";
import { resolve } from "node:path";
import { getProxyForUrl } from "proxy-from-env";
import { UsageError } from "../../model/errors.ts";
import { setting } from "./settings.ts";

export const PROXY_VARIABLES = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"];

/** What the environment and the profile say about reaching the outside. */
export interface NetworkSettings {
  /** The absolute path of the certificates to trust, in place of the usual ones. */
  readonly caBundle?: string;
  /** The proxy for a URL, unless NO_PROXY exempts it. It is left out where no variable names a proxy. */
  readonly proxyFor?: (url: string) => URL | undefined;
}

export async function networkSettings(profile: string | undefined): Promise<NetworkSettings> {
  const named = await setting(profile, ["AWS_CA_BUNDLE"], "ca_bundle");
  const hasProxy = PROXY_VARIABLES.some((name) => process.env[name]);
  return { caBundle: named && readable(resolve(named)), proxyFor: hasProxy ? proxyFor : undefined };
}

function readable(caBundle: string): string {
  try {
    accessSync(caBundle, constants.R_OK);
    return caBundle;
  } catch (cause) {
    const advice = "name a file of PEM certificates, or unset it";
    throw new UsageError(`The CA bundle ${caBundle} (AWS_CA_BUNDLE or ca_bundle) cannot be read; ${advice}.`, {
      cause,
    });
  }
}

function proxyFor(url: string): URL | undefined {
  const found = getProxyForUrl(url);
  if (!found) return undefined;
  // The library gives `proxy:3128` the scheme of the target, where curl and the AWS CLI take it for plain HTTP.
  const bare = found.replace(/^https:\/\//, "");
  const { https_proxy, HTTPS_PROXY, all_proxy, ALL_PROXY } = process.env;
  return parseProxy([https_proxy, HTTPS_PROXY, all_proxy, ALL_PROXY].includes(bare) ? bare : found);
}

/** A proxy variable's value. No message repeats it, since it may hold a password. */
function parseProxy(value: string): URL {
  try {
    const proxy = new URL(value.includes("://") ? value : `http://${value}`);
    // A stray % throws here, and not in the middle of a request.
    decodeURIComponent(proxy.username + proxy.password);
    if (/^https?:$/.test(proxy.protocol) && proxy.pathname === "/" && !proxy.search && !proxy.hash) return proxy;
  } catch {
    // The error quotes the value, so it is not kept as the cause.
  }
  throw new UsageError(
    "HTTPS_PROXY, HTTP_PROXY and ALL_PROXY take an http or https URL, such as http://user:password@proxy:3128, " +
      "with special characters of the password percent-encoded.",
  );
}
