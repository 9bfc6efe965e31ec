// The SDK's middleware and parsers cost several times as much CPU as a request itself, and a build sends thousands that
// are alike. Once one has gone through the SDK and shown the address and the headers, later ones use only the client's
// credentials and connections. Any answer but a plain success is handed to the SDK, with its retries and its errors.
import { stringify } from "node:querystring";
import type { Readable } from "node:stream";
import type { S3Client } from "@aws-sdk/client-s3";
import aws4 from "aws4";

/** What we use of any service's client. */
interface Client {
  readonly config: Pick<S3Client["config"], "credentials" | "requestHandler" | "systemClockOffset">;
}

/** The parts of the SDK's own request that we repeat. */
interface SentRequest {
  readonly method: string;
  readonly protocol: string;
  readonly hostname: string;
  readonly port?: number;
  readonly path: string;
  readonly headers: Readonly<Record<string, string>>;
}

/** How a request differs from the others of its route. */
interface Changes {
  /** An object's key, which ends the path. */
  readonly key?: string;
  readonly query?: Record<string, string>;
  readonly headers?: Record<string, string>;
  readonly body?: string;
}

interface Response<Body> {
  readonly statusCode: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Body;
}

/** Its body is read either as a stream or whole. */
export interface Answer extends Response<Readable> {
  whole(): Promise<Buffer>;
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
  read(answer: Answer): Promise<T | undefined>;
  /** Must pass its command through `watched` before it sends it. */
  bySdk(watched: <C extends Command>(command: C) => C): Promise<T>;
}

type Repeat = (changes: Changes) => Promise<{ response: Response<Readable> }>;

// biome-ignore format: grouped by service
const REPEATED_HEADERS = [
  "host", "user-agent", "x-amzn-trace-id",
  "x-amz-request-payer", "x-amz-optional-object-attributes",
  "content-type", "x-amz-target",
];

/** The region and the service that a request was signed for. */
const SIGNED_FOR = /^AWS4-HMAC-SHA256 Credential=.*?\/\d{8}\/([^/]+)\/([^/]+)\/aws4_request,/;

/** As the SDK spells a key in a path. */
const encodeKey = ({ key = "" }: Changes) =>
  encodeURIComponent(key)
    .replace(/[!'()*]/g, (found) => `%${found.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll("%2F", "/");

/** Sends requests like `sent`, which this client made for `first`. Nothing where that had a rarer kind of signature. */
function repeater({ config }: Client, sent: SentRequest, first: Changes, signal: AbortSignal): Repeat | undefined {
  const [, region, service] = SIGNED_FOR.exec(sent.headers.authorization ?? "") ?? [];
  if (!region || !service || !sent.path.endsWith(encodeKey(first))) return undefined;
  const { method, protocol, hostname, port } = sent;
  const root = sent.path.slice(0, sent.path.length - encodeKey(first).length);
  const repeated = Object.fromEntries(Object.entries(sent.headers).filter(([name]) => REPEATED_HEADERS.includes(name)));

  return async (changes) => {
    const { query, body } = changes;
    const headers: Record<string, string> = Object.assign({}, repeated, changes.headers);
    headers["x-amz-date"] = new Date(Date.now() + config.systemClockOffset).toISOString().replace(/[-:]|\.\d+/g, "");
    const path = root + encodeKey(changes) + (query ? `?${stringify(query)}` : "");
    const request = { method, protocol, hostname, port, path, headers, body, region, service };
    // The SDK's own signer takes as much CPU as sending the request does.
    aws4.sign(request, await config.credentials());
    // The signal closes the client's connections. A listener for each request would add a fifth to its cost.
    signal.throwIfAborted();
    return config.requestHandler.handle(request);
  };
}

/** Several times cheaper than `node:stream/consumers`. Node reports a response that breaks off as an error. */
export function wholeBody(body: Readable): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    body.on("data", (chunk) => chunks.push(chunk));
    body.on("end", () => resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks)));
    body.on("error", reject);
  });
}

/** What the call makes of a response, or else the response as the SDK is to get it. */
async function readResponse<T>(call: Call<T>, response: Response<Readable>): Promise<{ result: T } | Response<Buffer>> {
  const { statusCode, headers, body } = response;
  let bytes: Promise<Buffer> | undefined;
  const whole = () => (bytes ??= wholeBody(body));
  const result = statusCode < 300 ? await call.read({ statusCode, headers, body, whole }) : undefined;
  return result === undefined ? Object.assign(response, { body: await whole() }) : { result };
}

/** In case it is the shortcut that AWS refuses. */
const blamesSignature = ({ statusCode, body }: Response<Buffer>) =>
  statusCode >= 400 && /signature/i.test(String(body));

/** Thrown through the SDK, so that it does not parse an answer that has been read. */
class AlreadyRead<T> extends Error {
  readonly result: T;

  constructor(result: T) {
    super("The answer has been read.");
    this.result = result;
  }
}

/** Gives a function that makes calls, each by the shortcut if its route has been taken before. */
export function shortcuts(signal: AbortSignal, isOwn: (client: Client) => boolean) {
  /** A route that is known, but has no `Repeat`, stays with the SDK. */
  const routesOf = new Map<Client, Map<string, Repeat | undefined>>();

  /** `attempt` is what became of the shortcut's request. It counts as the SDK's first. */
  async function sendBySdk<T>(client: Client, call: Call<T>, attempt?: () => Promise<unknown>): Promise<T> {
    const aroundNetwork: Middleware = (next) => async (args) => {
      const made = attempt;
      attempt = undefined;
      if (made) return made();
      const { response } = await next(args);
      const routes = routesOf.get(client);
      if (response.statusCode < 300 && !routes?.has(call.route)) {
        routes?.set(call.route, repeater(client, args.request, call.changes, signal));
      }
      const outcome = await readResponse(call, response);
      if ("result" in outcome) throw new AlreadyRead(outcome.result);
      return { response: outcome };
    };
    try {
      return await call.bySdk((command) => {
        command.middlewareStack.add(aroundNetwork, { step: "deserialize", priority: "low" });
        return command;
      });
    } catch (error) {
      if (error instanceof AlreadyRead) return error.result;
      throw error;
    }
  }

  return async function send<T>(client: Client, call: Call<T>): Promise<T> {
    // A caller's own client may have middleware that every request needs.
    if (!isOwn(client)) return call.bySdk((command) => command);
    const routes = routesOf.get(client) ?? new Map<string, Repeat | undefined>();
    routesOf.set(client, routes);
    const repeat = routes.get(call.route);
    if (!repeat) return sendBySdk(client, call);
    let outcome: { result: T } | Response<Buffer>;
    try {
      outcome = await readResponse(call, (await repeat(call.changes)).response);
    } catch (error) {
      signal.throwIfAborted();
      return sendBySdk(client, call, () => Promise.reject(error));
    }
    if ("result" in outcome) return outcome.result;
    if (!blamesSignature(outcome)) return sendBySdk(client, call, async () => ({ response: outcome }));
    routes.set(call.route, undefined);
    return sendBySdk(client, call);
  };
}
