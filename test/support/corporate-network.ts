// A forward proxy, and TLS under a private certificate authority, both on loopback.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer as createTlsServer } from "node:tls";
import { onTestFinished } from "vitest";
import { scratch } from "./duckdb.ts";
import { runProgram } from "./process.ts";

async function listen(server) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `127.0.0.1:${server.address().port}`;
}

function splice(socket, port) {
  pipeline(socket, connect(Number(port), "127.0.0.1"), socket, () => {});
}

/**
 * A proxy that reaches loopback alone. `targets` logs each `host:port` that was asked for. Options, which may be
 * changed later through `proxy.options`: `login` is the `user:password` that it demands, `refuse` a status that it
 * answers everything with, and `stall` makes it answer nothing.
 */
export async function forwardProxy(options = {}) {
  const targets = [];
  function statusFor(target, { headers }) {
    targets.push(target);
    const login = options.login && `Basic ${Buffer.from(options.login).toString("base64")}`;
    if (login && headers["proxy-authorization"] !== login) return 407;
    return options.refuse ?? (target.startsWith("127.0.0.1:") ? 200 : 403);
  }
  const server = createServer((incoming, outgoing) => {
    const status = statusFor(new URL(incoming.url).host, incoming);
    if (status !== 200) return void outgoing.writeHead(status).end();
    const [, origin, path] = /^(http:\/\/[^/]*)(.*)$/.exec(incoming.url);
    const upstream = forward(origin, { path, method: incoming.method, headers: incoming.headers }, (reply) => {
      pipeline(reply, outgoing.writeHead(reply.statusCode, reply.headers), () => {});
    });
    incoming.pipe(upstream.on("error", () => outgoing.destroy()));
  });
  server.on("connect", (incoming, socket) => {
    const status = statusFor(incoming.url, incoming);
    if (options.stall) return;
    socket.write(`HTTP/1.1 ${status} Proxy\r\n\r\n`);
    if (status === 200) splice(socket, incoming.url.split(":")[1]);
    else socket.end();
  });
  return { host: await listen(server), targets, options };
}

/** Gives `bundle`, the file that makes it trusted, and `secure(url)`, an https address for a loopback server. */
export async function privateAuthority() {
  const [key, bundle] = ["key.pem", "bundle.pem"].map((name) => join(scratch(), name));
  await runProgram("openssl", [
    ...["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2"],
    ...["-subj", "/CN=loopback", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", bundle],
  ]);
  const identity = { key: readFileSync(key), cert: readFileSync(bundle) };
  const secure = async (url) =>
    `https://${await listen(createTlsServer(identity, (socket) => splice(socket, new URL(url).port)))}`;
  return { bundle, secure };
}
