// Writes docs/commands.md from the commands' own help: `npm run docs`.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseCommandLine } from "../src/commands/command-line.ts";
import { commands } from "../src/commands/index.ts";

export const REFERENCE = new URL("../docs/commands.md", import.meta.url);

const INTRODUCTION = `<!-- Made from --help by \`npm run docs\`. Edit the commands in src/commands/, not this page. -->

# Commands

Results go to stdout; progress and problems go to stderr. Options can also come from
[a file or variables](configuration.md). Every on-or-off flag has a \`--no-\` form.
For completion with the Tab key, run \`glue-duckdb completion >> ~/.bashrc\` (or \`~/.zshrc\`).

| Exit code | Meaning                                            |
| --------- | -------------------------------------------------- |
| 0         | Done. Unsupported tables are skipped with a reason |
| 1         | Failed. The output is untouched                    |
| 2         | Wrong usage or configuration                       |
| 3         | Written, but a table that we support failed        |
| 130, 143  | Stopped by SIGINT or SIGTERM                       |
`;

function helpBlock(...words: string[]): string {
  const line = parseCommandLine([...words, "--help"], commands);
  if (line.kind !== "print") throw new Error(`${words.join(" ")} --help gave no help.`);
  return `\`\`\`text\n${line.text}\`\`\`\n`;
}

export function commandReference(): string {
  const sections = commands.map(({ name }) => `## ${name}\n\n${helpBlock(name)}`);
  return [INTRODUCTION, helpBlock(), ...sections].join("\n");
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(REFERENCE, commandReference());
