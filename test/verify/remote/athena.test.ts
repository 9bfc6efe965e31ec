import { expect, onTestFinished, test, vi } from "vitest";
import { openAthena } from "../../../src/verify/remote/athena.ts";
import { athenaCost, ScanBudget } from "../../../src/verify/remote/scan-budget.ts";
import { serveAthena } from "../../support/fake-athena.ts";
import { AwsError, fakeAws } from "../../support/fake-aws.ts";

const GB = 1e9;
const FOREVER = { runningPolls: Number.POSITIVE_INFINITY };
const numbers = (count) => Array.from({ length: count }, (_, index) => [String(index)]);
const waitFor = (condition) => vi.waitUntil(condition, { timeout: 60_000 });

async function setUp({ rows = numbers(1), bytes = 0, limit = 10 * GB, workgroups, ...options } = {}) {
  const aws = await fakeAws();
  const athena = serveAthena(aws, async () => ({ names: ["n"], rows, bytes }), { workgroups });
  const { endpoint: endpointUrl, region, credentials } = aws.clientConfig;
  const remote = await openAthena({ endpointUrl, region, credentials, ...options });
  onTestFinished(remote.close);
  const interruption = new AbortController();
  const budget = new ScanBudget(remote, limit, interruption.signal);
  const states = () => athena.queries.map(({ state }) => state);
  return { aws, athena, budget, interruption, states, run: (estimate = 0) => budget.run("SELECT n", estimate) };
}

test("polls until the query ends, and joins its pages without the header", async () => {
  const { aws, athena, run } = await setUp({ rows: numbers(2500) });
  athena.next({ runningPolls: 2 });
  expect(await run()).toEqual({ names: ["n"], rows: numbers(2500) });
  expect(aws.counts()).toEqual({ StartQueryExecution: 1, GetQueryExecution: 4, GetQueryResults: 3 });
});

test("outlasts throttling and faults, and a start whose answer is lost makes one query", async () => {
  const { aws, athena, run } = await setUp();
  aws.fail("StartQueryExecution", new AwsError("TooManyRequestsException"), 2);
  aws.fail("StartQueryExecution", "cut", 1);
  aws.fail("GetQueryExecution", "throttle", 2);
  aws.fail("GetQueryResults", new AwsError("InternalServerException", "Try again", 500), 1);
  expect((await run()).rows).toEqual([["0"]]);
  expect(athena.queries).toHaveLength(1);
});

test("a failed or cancelled query is an error with its id and reason", async () => {
  const { athena, run } = await setUp();
  athena.next({ end: { State: "FAILED", AthenaError: { Retryable: false, ErrorMessage: "HIVE_BAD_DATA: no" } } });
  await expect(run()).rejects.toThrow(/^Athena's query [\w-]{36} failed: HIVE_BAD_DATA: no$/);
  athena.next({ end: { State: "CANCELLED", StateChangeReason: "Bytes scanned limit was exceeded" } });
  await expect(run()).rejects.toThrow(/was cancelled: Bytes scanned limit was exceeded$/);
  expect(athena.queries).toHaveLength(2);
});

test("a retryable failure is submitted again, up to three times, and each scan counts", async () => {
  const { athena, budget, run, states } = await setUp({ bytes: GB });
  const end = { State: "FAILED", AthenaError: { Retryable: true, ErrorMessage: "Internal error" } };
  athena.next({ end, runningPolls: 1, bytesPerPoll: GB });
  await run();
  expect(budget.scans).toEqual([2 * GB]);
  for (const _ of [1, 2, 3, 4]) athena.next({ end });
  await expect(run()).rejects.toThrow("Internal error");
  expect(states()).toEqual(["FAILED", "SUCCEEDED", "FAILED", "FAILED", "FAILED"]);
});

test("an interruption stops running queries, and one whose start is still on its way", async () => {
  const { aws, athena, interruption, run, states } = await setUp();
  athena.next(FOREVER);
  athena.next(FOREVER);
  const running = run();
  await waitFor(() => states()[0] === "RUNNING");
  aws.intercept(
    ({ operation }) => void (operation === "StartQueryExecution" && interruption.abort(new Error("Enough"))),
  );
  const outcomes = await Promise.allSettled([running, run()]);
  expect(outcomes.map(({ reason }) => reason.message)).toEqual(["Enough", "Enough"]);
  expect(states()).toEqual(["CANCELLED", "CANCELLED"]);
});

test("a query that cannot be polled is stopped, or else the user is told how to", async () => {
  const warnings = [];
  const { aws, athena, run, states } = await setUp({ onWarning: (message) => warnings.push(message) });
  aws.fail("GetQueryExecution", "deny");
  await expect(run()).rejects.toThrow("Allow athena:GetQueryExecution");
  expect(states()).toEqual(["CANCELLED"]);
  aws.fail("StopQueryExecution", "deny");
  await expect(run()).rejects.toMatchObject({ code: "access-denied" });
  expect(warnings).toEqual([expect.stringContaining(`--query-execution-id ${athena.queries[1].id}`)]);
});

test("a workgroup without a location needs --output-location", async () => {
  const bare = { workgroups: { bare: null }, workgroup: "bare" };
  await expect((await setUp(bare)).run()).rejects.toThrow("give --output-location");
  const { athena, run } = await setUp({ ...bare, outputLocation: "s3://mine/results/" });
  await run();
  expect(athena.queries[0].input.ResultConfiguration).toEqual({ OutputLocation: "s3://mine/results/" });
  await expect(setUp({ outputLocation: "results" })).rejects.toMatchObject({ code: "usage" });
});

test("no query starts that would pass the limit, counting those still running", async () => {
  const { athena, run } = await setUp({ bytes: 3 * GB });
  const first = run(6 * GB);
  await expect(run(6 * GB)).rejects.toMatchObject({ code: "scan-limit" });
  await first;
  await run(7 * GB);
  await expect(run(5 * GB)).rejects.toMatchObject({ code: "scan-limit" });
  expect(athena.queries).toHaveLength(2);
});

test("a query that scans past the limit against its estimate is cancelled", async () => {
  const { athena, budget, run, states } = await setUp();
  athena.next({ ...FOREVER, bytesPerPoll: 4 * GB });
  await expect(run(GB)).rejects.toMatchObject({ code: "scan-limit" });
  expect(states()).toEqual(["CANCELLED"]);
  expect(budget.scans).toEqual([12 * GB]);
  await expect(run()).rejects.toMatchObject({ code: "scan-limit" });
});

test("a terabyte costs $5, and a query at least as much as 10 MB", () => {
  expect(athenaCost([1e12])).toBeCloseTo(5, 9);
  expect(athenaCost([0, 1, 20e6])).toBeCloseTo(0.0002, 9);
});
