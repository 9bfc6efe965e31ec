// Loaded only where a proxy or a CA bundle is set.

import { readFileSync } from "node:fs";
import { type AgentOptions, Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { checkServerIdentity, createSecureContext, type PeerCertificate, type SecureContext } from "node:tls";
import { NodeHttpHandler, type NodeHttpHandlerOptions } from "@smithy/node-http-handler";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { CatalogError } from "../../model/errors.ts";
import type { NetworkSettings } from "./network.ts";

const PROXY_LOGIN_REQUIRED = 407;

interface HandlerOptions {
  readonly timeouts: NodeHttpHandlerOptions;
  readonly agent: AgentOptions;
  readonly signal: AbortSignal;
}

type ConnectOptions = AgentOptions & { readonly secureContext?: SecureContext; readonly signal?: AbortSignal };

/** An SDK request handler that sends each request directly or through its proxy, and trusts the CA bundle. */
export function proxyingHandler({ caBundle, proxyFor }: NetworkSettings, { timeouts, agent, signal }: HandlerOptions) {
  // Given as `ca`, the bundle would be parsed again for every connection.
  const secureContext = caBundle ? createSecureContext({ ca: readFileSync(caBundle) }) : undefined;
  const connect = { ...agent, secureContext };
  const handlers = new Map<string | undefined, NodeHttpHandler>();

  function handlerFor(proxy: URL | undefined): NodeHttpHandler {
    let handler = handlers.get(proxy?.href);
    if (handler) return handler;
    // The signal ends a connection to a proxy that never answers, which no request owns yet.
    const agents = proxy
      ? { httpAgent: new HttpProxyAgent(proxy, connect), httpsAgent: new TunnelAgent(proxy, { ...connect, signal }) }
      : { httpAgent: new HttpAgent(agent), httpsAgent: new HttpsAgent(connect) };
    handler = new NodeHttpHandler({ ...timeouts, ...agents });
    handlers.set(proxy?.href, handler);
    return handler;
  }

  const handle: NodeHttpHandler["handle"] = async (request, options) => {
    const host = request.hostname + (request.port ? `:${request.port}` : "");
    const proxy = proxyFor?.(`${request.protocol}//${host}/`);
    const result = await handlerFor(proxy).handle(request, options);
    if (!proxy || result.response.statusCode !== PROXY_LOGIN_REQUIRED) return result;
    result.response.body.destroy();
    throw refusal(proxy, host, PROXY_LOGIN_REQUIRED);
  };
  signal.addEventListener("abort", () => {
    for (const handler of handlers.values()) handler.destroy();
  });
  return { handle };
}

/** The library applies its options to the proxy's own connection only, and passes a refusal on as the server's. */
class TunnelAgent extends HttpsProxyAgent<string> {
  readonly #secureContext: SecureContext | undefined;

  constructor(proxy: URL, options: ConnectOptions) {
    super(proxy, options);
    this.#secureContext = options.secureContext;
  }

  override async connect(...[request, target]: Parameters<HttpsProxyAgent<string>["connect"]>) {
    let status = 0;
    request.once("proxyConnect", ({ statusCode }) => {
      status = statusCode;
    });
    const trusting = {
      ...target,
      secureContext: this.#secureContext,
      // The library would check the certificate of an IP address against the name "localhost".
      checkServerIdentity: (_: string, certificate: PeerCertificate) =>
        checkServerIdentity(target.host ?? "", certificate),
    };
    const socket = await super.connect(request, trusting);
    // A 403 would read as a missing IAM permission. A 5xx goes on to the SDK, which tries again.
    if (status >= 400 && status < 500) throw refusal(this.proxy, target.host, status);
    return socket;
  }
}

/** Names the proxy by its host alone, since its URL may hold a password. */
function refusal(proxy: URL, host: string | undefined, status: number): CatalogError {
  const advice =
    status === PROXY_LOGIN_REQUIRED
      ? "check the user and password in HTTPS_PROXY and HTTP_PROXY"
      : "have that host allowed, or add it to NO_PROXY";
  return new CatalogError(
    "unreachable",
    `The proxy ${proxy.host} refused to reach ${host} (HTTP ${status}); ${advice}.`,
  );
}
