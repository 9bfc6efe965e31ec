import { fstatSync } from "node:fs";
import { withCatalogFile } from "../build/catalog-file.ts";
import type { Sql } from "../duckdb/sql.ts";
import { asScript, connectionSetup, directBuckets } from "../emit/catalog/connection-setup.ts";
import { storedSecret } from "../emit/catalog/secrets.ts";
import { UsageError } from "../model/errors.ts";
import { keySetup, networkFor } from "../query/s3-access.ts";
import { createAws } from "../storage/aws/clients.ts";
import { hasProfile, type Profile, profileInUse } from "../storage/aws/profiles.ts";
import { catalogPathOf } from "./catalog-flag.ts";
import { checkSignIn } from "./check-sign-in.ts";
import type { Invocation } from "./command.ts";
import { mfaPrompt } from "./mfa-prompt.ts";
import { writeNote, writeOut } from "./print.ts";
import type { secretsFlags } from "./secrets.ts";
import type { setupFlags } from "./setup.ts";

const PIPED_SETUP = "duckdb -readonly -init <(glue-duckdb setup --with-keys ...) FILE";

export async function printSetup(invocation: Invocation<typeof setupFlags>): Promise<number> {
  checkSignIn(invocation.flags);
  if (invocation.flags.withKeys) assertPiped();
  await writeOut(asScript(await setupStatements(invocation)));
  return 0;
}

/** They are made from the catalog's tables, so a catalog that stores no set-up has one too. */
async function setupStatements(invocation: Invocation<typeof setupFlags>): Promise<Sql[]> {
  const { secrets, withKeys } = invocation.flags;
  const { tables, options } = await readCatalog(invocation);
  const { proxy } = options;
  const signsIn = secrets && directBuckets(tables, options).length > 0;
  const profile = await chooseProfile(invocation.flags.profile, signsIn ? options.profile : undefined);
  if (withKeys) {
    const aws = createAws({ profile, ...mfaPrompt(invocation.signal) }, invocation.signal);
    return (await keySetup(tables, aws, { proxy }).finally(() => aws.close())).statements;
  }
  const inUse = signsIn ? await profileInUse(profile) : undefined;
  assertDuckDBSignsIn(inUse);
  return connectionSetup(tables, { proxy, secrets, profile: inUse?.name, network: await networkFor(tables, profile) });
}

export async function printStoredSecrets(invocation: Invocation<typeof secretsFlags>): Promise<number> {
  const { tables, options } = await readCatalog(invocation);
  const buckets = directBuckets(tables, options);
  if (buckets.length === 0) {
    writeNote("This catalog signs no request to S3, so there is no secret to store.");
    return 0;
  }
  const profile = await profileInUse(await chooseProfile(invocation.flags.profile, options.profile));
  if (profile ? profile.temporary : process.env.AWS_SESSION_TOKEN) {
    const source = profile ? `The profile "${profile.name}"` : "AWS_SESSION_TOKEN";
    throw new UsageError(
      `${source} gives credentials that expire, and DuckDB cannot renew a stored secret. Use \`glue-duckdb setup\`.`,
    );
  }
  assertDuckDBSignsIn(profile);
  writeNote(
    "DuckDB will save the keys in clear text in ~/.duckdb/stored_secrets, and use them for all your work on these " +
      "buckets. `glue-duckdb setup` saves nothing.",
  );
  if (buckets.some((bucket) => bucket.requesterPays)) {
    writeNote("Each connection must also run: SET s3_requester_pays = true");
  }
  const load = connectionSetup(tables, { secrets: false, settings: false });
  await writeOut(asScript([...load, ...buckets.map((bucket) => storedSecret(bucket, profile?.name))]));
  return 0;
}

function readCatalog(invocation: Invocation<typeof secretsFlags>) {
  const { flags, signal } = invocation;
  const aws = { profile: flags.profile, ...mfaPrompt(signal), signal };
  return withCatalogFile(catalogPathOf(invocation), (catalog) => catalog, aws);
}

function assertDuckDBSignsIn(profile: Profile | undefined): void {
  if (!profile?.beyondDuckDB) return;
  throw new UsageError(
    `The profile "${profile.name}" ${profile.beyondDuckDB}, which DuckDB cannot do. Let glue-duckdb sign in: ${PIPED_SETUP}.`,
  );
}

/** A profile's name means something only on a machine that has it, and catalogs are often built on another. */
async function chooseProfile(given: string | undefined, builtWith: string | undefined) {
  if (given || process.env.AWS_PROFILE || !builtWith) return given;
  if (await hasProfile(builtWith)) return builtWith;
  writeNote(`The build's profile "${builtWith}" is not on this machine, so the default credentials are used.`);
  return undefined;
}

/** Node gives a child process a socket where a shell gives it a pipe. */
function assertPiped(): void {
  const output = fstatSync(process.stdout.fd);
  if (output.isFIFO() || output.isSocket()) return;
  throw new UsageError(`--with-keys prints credentials, so it writes to no file or terminal. Pipe it: ${PIPED_SETUP}.`);
}
