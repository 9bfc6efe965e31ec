// The SDK's middleware and parsers cost several times as much CPU as a request itself, and a build sends thousands that
// are alike. Once one has gone through the SDK and shown the address and the headers, later ones use only the client's
// signer and connections. Any answer but a plain success is handed to the SDK, with its retries and its errors.
import { hash } from "node:crypto";
import type { Readable } from "node:stream";
import type { S3Client } from "@aws-sdk/client-s3";

/** What we use of any service's client. */
interface Client {
  readonly config: Pick<S3Client["config"], "signer" | "requestHandler" | "systemClockOffset">;
}

/** The parts of the SDK's own request that we repeat. */
export interface SentRequest {
  readonly method: string;
  readonly protocol: string;
  readonly hostname: string;
  readonly port?: number;
  readonly path: string;
  readonly headers: Readonly<Record<string, string>>;
}

/** How a request differs from the one that it repeats. */
interface Changes {
  readonly path?: string;
  readonly query?: Record<string, string>;
  readonly headers?: Record<string, string>;
  readonly body?: string;
}

export interface Answer<Body> {
  readonly statusCode: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Body;
}

export type Repeat = (changes: Changes) => Promise<Answer<Readable>>;

// biome-ignore format: grouped by service
const REPEATED_HEADERS = [
  "host", "user-agent", "x-amzn-trace-id",
  "x-amz-request-payer", "x-amz-optional-object-attributes",
  "content-type", "x-amz-target",
];

/** The region and the service that a request was signed for. */
const SIGNED_FOR = /^AWS4-HMAC-SHA256 Credential=.*?\/\d{8}\/([^/]+)\/([^/]+)\/aws4_request,/;

/** Sends requests like `sent`, which came from this client. Nothing where that had a rarer kind of signature. */
export async function repeater(client: Client, sent: SentRequest, signal: AbortSignal): Promise<Repeat | undefined> {
  const [, signingRegion, signingService] = SIGNED_FOR.exec(sent.headers.authorization ?? "") ?? [];
  if (!signingRegion) return undefined;
  const { method, protocol, hostname, port } = sent;
  const repeated = Object.fromEntries(Object.entries(sent.headers).filter(([name]) => REPEATED_HEADERS.includes(name)));
  const { config } = client;
  const signer = await config.signer();

  return async ({ path = sent.path, query = {}, headers: added, body }) => {
    const headers: Record<string, string> = Object.assign({}, repeated, added);
    headers["x-amz-content-sha256"] = hash("sha256", body ?? "");
    if (body) headers["content-length"] = String(Buffer.byteLength(body));
    const signed = await signer.sign(
      { method, protocol, hostname, port, path, query, headers, body },
      { signingDate: new Date(Date.now() + config.systemClockOffset), signingRegion, signingService },
    );
    return (await config.requestHandler.handle(signed, { abortSignal: signal })).response;
  };
}

/** Several times cheaper than `node:stream/consumers`. Node reports a response that breaks off as an error. */
export function wholeBody(body: Readable): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    body.on("data", (chunk) => chunks.push(chunk));
    body.on("end", () => resolve(Buffer.concat(chunks)));
    body.on("error", reject);
  });
}

// biome-ignore lint/suspicious/noExplicitAny: each command has types of its own for what its middleware passes on
type Middleware = (next: (args: any) => Promise<any>) => (args: any) => Promise<any>;

/** Any command of the SDK. */
interface Command {
  readonly middlewareStack: { add(middleware: Middleware, place: { step: "deserialize"; priority: "low" }): void };
}

/** One request, as it is made by the shortcut and by the SDK. */
export interface Call<T> {
  /** One client's requests with the same route differ only in their `changes`. */
  readonly route: string;
  readonly changes: Changes;
  /** Reads a successful answer. It gives nothing for an unusual one, which the SDK then reads. */
  read(answer: Answer<Buffer>): T | undefined;
  /** Must pass its command through `watched` before it sends it. */
  bySdk(watched: <C extends Command>(command: C) => C): Promise<T>;
}

/** In case it is the shortcut that AWS refuses. */
const blamesSignature = ({ statusCode, body }: Answer<Buffer>) => statusCode >= 400 && /signature/i.test(String(body));

/** Gives a function that makes calls, each by the shortcut if its route has been taken before. */
export function shortcuts(signal: AbortSignal, isOwn: (client: Client) => boolean) {
  /** A route that is known, but has no `Repeat`, stays with the SDK. */
  const routesOf = new Map<Client, Map<string, Repeat | undefined>>();

  return async function send<T>(client: Client, { route, changes, read, bySdk }: Call<T>): Promise<T> {
    const routes = routesOf.get(client) ?? new Map<string, Repeat | undefined>();
    routesOf.set(client, routes);
    /** What became of the shortcut's request. It counts as the SDK's first attempt. */
    let attempt: (() => Promise<{ response: Answer<Buffer> }>) | undefined;
    const repeat = routes.get(route);
    if (repeat) {
      try {
        const response = await repeat(changes);
        const answer = Object.assign(response, { body: await wholeBody(response.body) });
        const result = answer.statusCode < 300 ? read(answer) : undefined;
        if (result !== undefined) return result;
        if (blamesSignature(answer)) routes.set(route, undefined);
        else attempt = async () => ({ response: answer });
      } catch (error) {
        attempt = () => Promise.reject(error);
      }
    }

    const aroundNetwork: Middleware = (next) => async (args) => {
      const made = attempt;
      attempt = undefined;
      if (made) return made();
      const result = await next(args);
      // A caller's own client may have middleware that every request needs.
      if (result.response.statusCode < 300 && !routes.has(route) && isOwn(client)) {
        routes.set(route, await repeater(client, args.request, signal));
      }
      return result;
    };
    return bySdk((command) => {
      command.middlewareStack.add(aroundNetwork, { step: "deserialize", priority: "low" });
      return command;
    });
  };
}
