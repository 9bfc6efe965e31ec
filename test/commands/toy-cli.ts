// The real shell around one command that misbehaves on request.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { defineCommand } from "../../src/commands/command.ts";
import { main } from "../../src/commands/main.ts";
import { writeOut } from "../../src/commands/print.ts";
import { CatalogError } from "../../src/model/errors.ts";

function* lines(count) {
  for (let line = 0; line < count; line++) yield `${String(line).padStart(999)}\n`;
}

const acts = {
  partial: async () => 3,
  fail: () => Promise.reject(new CatalogError("denied", "db.\u001b[2Jt: denied.\nAllow it.")),
  bug: () => Promise.reject(new TypeError("oops")),
  missing: async () => readFileSync("no-such-file"),
  much: () => writeOut(lines(5000)),
  endless: () => writeOut(lines(Infinity)),
  async sdk() {
    const aws = (await import("../../src/storage/aws/clients.ts")).createAws({});
    await Promise.all([aws.glue(), aws.s3()]);
    aws.close();
  },
  async wait(signal) {
    try {
      await writeOut("waiting\n");
      await sleep(100_000, undefined, { signal });
    } finally {
      await writeOut("tidied\n");
    }
  },
};

const toy = defineCommand({
  name: "toy",
  describe: "Misbehave",
  argument: { name: "act", describe: "How" },
  options: {},
  examples: [],
  run: async ({ argument, signal }) => (await acts[argument](signal)) ?? 0,
});

await main(process.argv.slice(2), [toy]);
