import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { openTrino } from "../../../src/verify/remote/trino.ts";

/** Answers each request with the next reply: a page, or an HTTP status. */
async function serve(replies) {
  const requests = [];
  const server = createServer(({ method, url, headers }, response) => {
    requests.push(`${method} ${url} ${headers["x-trino-user"]}`);
    const reply = replies.shift() ?? 204;
    if (typeof reply === "number") response.writeHead(reply).end();
    else response.end(JSON.stringify({ id: "q1", ...reply }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const remote = openTrino({ trino: `http://ann@127.0.0.1:${server.address().port}` });
  const run = (options) => remote.run("SELECT n", { signal: new AbortController().signal, onScanned() {}, ...options });
  return { requests, run };
}

test("follows the pages through a busy gateway", async () => {
  const { requests, run } = await serve([
    503,
    { nextUri: "/v1/1" },
    { nextUri: "/v1/2", columns: [{ name: "n" }], data: [["1"]] },
    429,
    { data: [["2"]], stats: { physicalInputBytes: 7 } },
  ]);
  const scans = [];
  expect(await run({ onScanned: (bytes) => scans.push(bytes) })).toEqual({ names: ["n"], rows: [["1"], ["2"]] });
  expect(scans.at(-1)).toBe(7);
  expect(requests.slice(1)).toEqual(["POST /v1/statement ann", "GET /v1/1 ann", "GET /v1/2 ann", "GET /v1/2 ann"]);
});

test("an interruption cancels the query", async () => {
  const { requests, run } = await serve([{ nextUri: "/v1/1" }]);
  const interruption = new AbortController();
  const onScanned = () => interruption.abort(new Error("Enough"));
  await expect(run({ signal: interruption.signal, onScanned })).rejects.toThrow("Enough");
  expect(requests.at(-1)).toBe("DELETE /v1/1 ann");
});

test.each([
  [{ error: { message: "No such table" } }, "Trino's query q1 failed: No such table"],
  [401, "refused the user ann"],
  [200, "did not answer as Trino does"],
])("the reply %j is an error", async (reply, message) => {
  await expect((await serve([reply])).run()).rejects.toThrow(message);
});

test("a password is taken only from the environment, and only for https", () => {
  expect(() => openTrino({ trino: "https://ann:hunter2@127.0.0.1" })).toThrow(/^(?!.*hunter2)--trino takes a URL/);
  expect(() => openTrino({ trino: "http://127.0.0.1", trinoPassword: "hunter2" })).toThrow("plain text");
});
