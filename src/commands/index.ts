import { attachCommand } from "./attach.ts";
import { buildCommand } from "./build.ts";
import type { Command } from "./command.ts";
import { demoCommand } from "./demo.ts";
import { explainCommand } from "./explain.ts";
import { listCommand } from "./list.ts";
import { queryCommand } from "./query.ts";
import { rewriteCommand } from "./rewrite.ts";
import { scheduleCommand } from "./schedule.ts";
import { secretsCommand } from "./secrets.ts";
import { setupCommand } from "./setup.ts";
import { supersetCommand } from "./superset.ts";

/** In the order that help shows them. */
export const commands: readonly Command[] = [
  buildCommand,
  setupCommand,
  attachCommand,
  listCommand,
  demoCommand,
  queryCommand,
  rewriteCommand,
  explainCommand,
  supersetCommand,
  secretsCommand,
  scheduleCommand,
];
