import { attachCommand } from "./attach.ts";
import { buildCommand } from "./build.ts";
import type { Command } from "./command.ts";
import { demoCommand } from "./demo.ts";
import { explainCommand } from "./explain.ts";
import { listCommand } from "./list.ts";
import { queryCommand } from "./query.ts";
import { refreshCommand } from "./refresh.ts";
import { rewriteCommand } from "./rewrite.ts";
import { scheduleCommand } from "./schedule.ts";
import { secretsCommand } from "./secrets.ts";
import { setupCommand } from "./setup.ts";
import { statusCommand } from "./status.ts";
import { supersetCommand } from "./superset.ts";
import { translateCommand } from "./translate.ts";
import { verifyCommand } from "./verify.ts";

/** In the order that help shows them. */
export const commands: readonly Command[] = [
  buildCommand,
  setupCommand,
  attachCommand,
  refreshCommand,
  statusCommand,
  verifyCommand,
  listCommand,
  demoCommand,
  queryCommand,
  rewriteCommand,
  translateCommand,
  explainCommand,
  supersetCommand,
  secretsCommand,
  scheduleCommand,
];
