// Writes docs/athena-functions.md from the translator's table of functions: `npm run docs`.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { SECTIONS } from "../src/dialect/functions/index.ts";
import { groupBy } from "../src/model/group-by.ts";

export const FUNCTION_REFERENCE = new URL("../docs/athena-functions.md", import.meta.url);

const INTRODUCTION = `<!-- Made by \`npm run docs\`. Edit the rows in src/dialect/functions/, not this page. -->

# Athena's functions and operators

These are translated from [Athena's SQL](athena-sql.md). Any other is refused by name. Operators are listed like
functions: \`[]\` is a subscript, and \`CASE OF\` is \`CASE x WHEN ...\`. \`EXTRACT\`, \`POSITION\`, \`SUBSTRING\`, \`TRIM\` and
\`grouping\` work in their own syntax too.

| Argument | Takes |
| --- | --- |
| \`whole\` | \`tinyint\`, \`smallint\`, \`integer\` or \`bigint\` |
| \`float\` | \`real\` or \`double\` |
| \`number\` | Either of those, or a \`decimal\` |
| \`datetime\` | A \`date\`, or a \`timestamp\` with or without a time zone |
| \`any\`, \`T\`, \`U\`, \`K\`, \`V\` | Any type; one letter stands for one type |
| \`...\` | One or more |
`;

const code = (text: string) => `\`${text.replaceAll("|", "\\|")}\``;

export function functionReference(): string {
  const sections = Object.entries(SECTIONS).map(([heading, rows]) => {
    const named = rows.flatMap(({ names, parameters }) =>
      names.map((name) => ({ name, list: `(${parameters.join(", ")})` })),
    );
    const forms = [...groupBy(named, ({ name }) => name)].map(([name, all]) => ({
      name,
      lists: all.map(({ list }) => code(list)).join(", "),
    }));
    const lines = [...groupBy(forms, ({ lists }) => lists)].map(
      ([lists, alike]) => `| ${alike.map(({ name }) => code(name)).join(", ")} | ${lists} |`,
    );
    return `## ${heading}\n\n| Name | Arguments |\n| --- | --- |\n${lines.join("\n")}\n`;
  });
  return [INTRODUCTION, ...sections].join("\n");
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(FUNCTION_REFERENCE, functionReference());
