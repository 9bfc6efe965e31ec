import { existsSync } from "node:fs";
import { join } from "node:path";
import { GlueClient } from "@aws-sdk/client-glue";
import { expect, test } from "vitest";
import { waitFor } from "../../../src/storage/aws/wait-for.ts";
import { runCli } from "../../support/cli.ts";
import { scratch } from "../../support/duckdb.ts";
import { AwsError, fakeAws } from "../../support/fake-aws.ts";

/** Each crawler gives its states in turn, and keeps the last. */
async function glueWith(crawlers = {}) {
  const aws = await fakeAws();
  aws.onGlue("GetCrawler", ({ Name }) => {
    const states = crawlers[Name];
    if (!states) throw new AwsError("EntityNotFoundException", "no such crawler");
    return { Crawler: { Name, State: states.length > 1 ? states.shift() : states[0] } };
  });
  const client = new GlueClient(aws.clientConfig);
  const wait = (targets, options = {}) =>
    waitFor({ glue: async () => client }, targets, { timeout: 60_000, ...options });
  return { aws, wait };
}

test("waits until all are idle at once, and announces each once", async () => {
  const { aws, wait } = await glueWith({ a: ["RUNNING", "STOPPING", "READY"], "b:2": ["READY", "RUNNING", "READY"] });
  const announced = [];
  await wait(["crawler:a", "crawler:b:2"], { onWaiting: (target) => announced.push(target) });
  expect([announced, aws.count("GetCrawler")]).toEqual([["crawler:a", "crawler:b:2"], 6]);
});

test("an older run of a workflow counts too, on whatever page", async () => {
  const { aws, wait } = await glueWith();
  let older = "RUNNING";
  aws.onGlue("GetWorkflowRuns", ({ NextToken }) =>
    NextToken ? { Runs: [{ Status: older }] } : { Runs: [{ Status: "COMPLETED" }], NextToken: "more" },
  );
  await expect(wait(["workflow:w"], { timeout: 0 })).rejects.toMatchObject({ code: "wait-timeout" });
  older = "ERROR";
  await expect(wait(["workflow:w"], { timeout: 0 })).resolves.toBeUndefined();
});

test("a wrong target is an error, never an idle one", async () => {
  const { wait } = await glueWith();
  await expect(wait(["crawler:gone"])).rejects.toThrow("crawler gone was not found");
  await expect(wait(["job:x"])).rejects.toThrow("is not workflow:NAME or crawler:NAME");
});

test("a signal ends the wait", async () => {
  const { wait } = await glueWith({ a: ["RUNNING"] });
  const controller = new AbortController();
  const waiting = wait(["crawler:a"], { signal: controller.signal, onWaiting: () => controller.abort() });
  await expect(waiting).rejects.toMatchObject({ name: "AbortError" });
});

test("a build that times out reads no catalog and writes nothing", async () => {
  const { aws } = await glueWith({ a: ["RUNNING"] });
  const out = join(scratch(), "catalog.duckdb");
  const result = await runCli(["build", "--out", out, "--wait-for", "crawler:a", "--wait-timeout", "1ms"], {
    env: aws.env,
  });
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining("gave up waiting for crawler:a") });
  expect([existsSync(out), aws.count("GetDatabases")]).toEqual([false, 0]);
});
