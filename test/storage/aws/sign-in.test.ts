import { openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PutObjectCommand } from "@aws-sdk/client-s3";
import { SSOClient } from "@aws-sdk/nested-clients/sso";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { buildCatalog, discover } from "../../../src/index.ts";
import { createAws } from "../../../src/storage/aws/clients.ts";
import { profileInUse } from "../../../src/storage/aws/profiles.ts";
import { CLI, runCli } from "../../support/cli.ts";
import { forwardProxy, privateAuthority } from "../../support/corporate-network.ts";
import { scratch } from "../../support/duckdb.ts";
import { fakeAws } from "../../support/fake-aws.ts";
import { fakeSignIn, MFA_CODE } from "../../support/fake-sign-in.ts";
import { tableRecord } from "../../support/glue-records.ts";
import { spawnProgram } from "../../support/process.ts";

afterEach(() => vi.unstubAllEnvs());

function useEnvironment(...layers) {
  for (const [name, value] of Object.entries(Object.assign({}, ...layers))) vi.stubEnv(name, value);
}

async function company() {
  const aws = await fakeAws();
  aws.put("s3://lake/t/a");
  aws.addTable("db", tableRecord({ name: "t", location: "s3://lake/t/", columns: { id: "int" } }));
  const signIn = await fakeSignIn(aws);
  useEnvironment(signIn.env);
  const rolesSeen = () => [...new Set(aws.requests.map(({ accessKey }) => signIn.roleOf(accessKey)))];
  return { aws, signIn, rolesSeen };
}

const filesFound = async (options = {}) =>
  (await discover({ cacheDir: scratch(), ...options })).tables.flatMap((table) => table.partitions[0].files).length;

const SOURCES = ["user", "role", "sso", "web", "webprofile", "process", "container"];

describe("credentials", () => {
  test.each(SOURCES)("the source %s signs every request", async (source) => {
    const { signIn, rolesSeen } = await company();
    useEnvironment(signIn.sources[source]);
    expect(await filesFound()).toBe(1);
    expect(rolesSeen()).toEqual([source]);
  });

  test("a profile that does not exist is refused, where the chain would go on to the container's role", async () => {
    const { aws, signIn } = await company();
    useEnvironment(signIn.sources.container);
    await expect(filesFound({ profile: "prod" })).rejects.toThrow('There is no AWS profile "prod"');
    expect(aws.requests).toEqual([]);
  });

  test("SSO is asked in its own region, not in Glue's", async () => {
    await company();
    const send = vi.spyOn(SSOClient.prototype, "send");
    await createAws({ profile: "sso", region: "us-west-2" }).credentials("s3");
    expect(await send.mock.contexts[0].config.region()).toBe("eu-north-1");
  });

  test("an MFA profile asks once on a terminal, and says so where there is none", async () => {
    const { signIn, rolesSeen } = await company();
    const args = ["list", "--profile", "guarded"];
    expect(await runCli(args, { env: signIn.env })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/MFA device .*phone, and there is no terminal/),
    });
    const inTerminal = ["-c", "import pty, sys; pty.spawn(sys.argv[1:])", process.execPath, ...CLI, ...args];
    const { stdout } = await spawnProgram("python3", inTerminal, { input: `${MFA_CODE}\n` }).finished;
    expect(stdout.match(/MFA code for \S+phone: /g)).toHaveLength(1);
    expect(rolesSeen()).toEqual(["guarded"]);
  });

  test("`setup` and `secrets` refuse what DuckDB would get wrong, and keys go into no file", async () => {
    const { signIn } = await company();
    const out = join(scratch(), "c.duckdb");
    await buildCatalog({ out, profile: "role" });
    const run = (args, options = {}) => runCli([...args, "--catalog", out], { env: signIn.env, ...options });
    const refusal = (text) => ({ code: 2, stdout: "", stderr: expect.stringContaining(text) });
    const stdio = ["ignore", openSync(join(scratch(), "setup.sql"), "w"), "pipe"];
    expect(
      await Promise.all([run(["setup"]), run(["secrets"]), run(["setup", "--with-keys"], { stdio })]),
    ).toMatchObject([
      refusal('"role" assumes its role from the profile "user", which DuckDB cannot do'),
      refusal('"role" gives credentials that expire'),
      refusal("writes to no file or terminal"),
    ]);
  });
});

test.each([
  ["[profile p]\nregion = eu-west-1", "[p]\naws_access_key_id = k", undefined],
  ["[profile p]\nsso_account_id = 1", "", undefined],
  ["[profile p]\nrole_arn = r\ncredential_source = EcsContainer", "", undefined],
  ["[profile p]\nrole_arn = r\nsource_profile = default", "[default]\naws_access_key_id = k", undefined],
  ["[profile p]\nrole_arn = r\nsource_profile = default\n[default]\naws_access_key_id = k", "", "from the profile"],
  ["[profile p]\nrole_arn = r\nsource_profile = default\nmfa_serial = m", "", "MFA"],
  ["[profile p]\nrole_arn = r\nweb_identity_token_file = f", "", "web identity"],
  ["[profile p]\naws_access_key_id = k", "", "keys from the config file"],
  ["", "[p]\ncredential_process = c", "from the credentials file"],
])("what DuckDB cannot do with %j and %j: %s", async (config, credentials, obstacle) => {
  const [AWS_CONFIG_FILE, AWS_SHARED_CREDENTIALS_FILE] = [config, credentials].map((content) => {
    const path = join(scratch(), "file");
    writeFileSync(path, content);
    return path;
  });
  useEnvironment({ AWS_CONFIG_FILE, AWS_SHARED_CREDENTIALS_FILE, AWS_ACCESS_KEY_ID: undefined });
  expect((await profileInUse("p")).beyondDuckDB).toEqual(obstacle && expect.stringContaining(obstacle));
});

describe("the cache's scope", () => {
  const asRole = (role) => ({ AWS_PROFILE: "process", PROCESS_ROLE: role });

  test("a role finds its own listings under new keys, and never those of another in its account", async () => {
    const { aws, signIn } = await company();
    const options = { cacheDir: scratch(), maxAge: 3_600_000 };
    const listsAs = async (role) => {
      useEnvironment(asRole(role));
      aws.clearRequests();
      await filesFound(options);
      return aws.count("ListObjectsV2") > 0;
    };
    expect([await listsAs("admin"), await listsAs("admin"), await listsAs("intern")]).toEqual([true, false, true]);
    expect(signIn.calls.filter((call) => call === "GetCallerIdentity")).toHaveLength(3);
  });

  test("where STS does not answer, no two sessions share a scope", async () => {
    const { aws } = await company();
    useEnvironment(asRole("admin"), { AWS_ENDPOINT_URL_STS: aws.endpoint });
    expect(await createAws().scope()).not.toBe(await createAws().scope());
  });

  test("long-lived keys cost no request, until their account is asked for", async () => {
    const { signIn } = await company();
    await filesFound({ profile: "user" });
    expect(signIn.calls).toEqual([]);
    expect(await createAws({ profile: "user" }).account()).toBe("123456789012");
  });
});

describe("a corporate network", () => {
  const PASSWORD = "p@ss/HUSH";
  const loginUrl = (proxy, password = PASSWORD) => `http://me:${encodeURIComponent(password)}@${proxy.host}`;

  /** Every service behind TLS that only the bundle makes trusted. */
  async function secured() {
    const found = await company();
    const { bundle, secure } = await privateAuthority();
    const [data, sts] = [await secure(found.aws.endpoint), await secure(found.signIn.endpoint)];
    const signInEndpoints = { AWS_ENDPOINT_URL_STS: sts, AWS_ENDPOINT_URL_SSO: sts, AWS_ENDPOINT_URL_SSO_OIDC: sts };
    useEnvironment(signInEndpoints, { AWS_ENDPOINT_URL: data, AWS_CA_BUNDLE: bundle });
    return { ...found, hosts: [data, sts].map((url) => new URL(url).host) };
  }

  test.each(["role", "sso", "ssorenewed", "web", "webprofile"])("%s signs in through HTTPS_PROXY", async (source) => {
    const { signIn, hosts, rolesSeen } = await secured();
    const proxy = await forwardProxy({ login: `me:${PASSWORD}` });
    useEnvironment(signIn.sources[source], { HTTPS_PROXY: loginUrl(proxy) });
    expect(await filesFound()).toBe(1);
    expect(rolesSeen()).toEqual([source]);
    expect(new Set(proxy.targets)).toEqual(new Set(hosts));
  });

  test("NO_PROXY exempts a host, and the bundle holds there too", async () => {
    const { hosts } = await secured();
    const proxy = await forwardProxy();
    useEnvironment({ https_proxy: proxy.host, NO_PROXY: `example.com, ${hosts[0]}` });
    expect(await filesFound({ profile: "role" })).toBe(1);
    expect(new Set(proxy.targets)).toEqual(new Set([hosts[1]]));
  });

  test("HTTP_PROXY carries plain requests, but never a container's", async () => {
    const { aws, signIn } = await company();
    const proxy = await forwardProxy({ login: `me:${PASSWORD}` });
    useEnvironment(signIn.sources.container, { HTTP_PROXY: loginUrl(proxy) });
    expect(await filesFound({ cache: false })).toBe(1);
    expect(proxy.targets).toEqual(aws.requests.map(() => new URL(aws.endpoint).host));
  });

  test("a large upload trusts the bundle too", async () => {
    const { aws } = await secured();
    const clients = createAws({ profile: "user" });
    onTestFinished(clients.close);
    await (await clients.s3()).send(new PutObjectCommand({ Bucket: "lake", Key: "big", Body: Buffer.alloc(3e6) }));
    expect(aws.get("s3://lake/big")).toHaveLength(3e6);
  });

  test.each([
    [(proxy) => ({ HTTPS_PROXY: loginUrl(proxy, "wrong-HUSH") }), /refused .*407.*check the user and password/],
    [(proxy) => ({ HTTPS_PROXY: `http://me:${PASSWORD}@${proxy.host}` }), /percent-encoded/],
    [
      (proxy) => {
        proxy.options.refuse = 403;
        return { HTTPS_PROXY: loginUrl(proxy) };
      },
      /refused .*403.*NO_PROXY/,
    ],
    [(proxy) => ({ HTTPS_PROXY: `socks5://me:HUSH@${proxy.host}` }), /take an http or https URL/],
    [() => ({ AWS_CA_BUNDLE: undefined }), /not trusted.*Set AWS_CA_BUNDLE/],
    [() => ({ AWS_CA_BUNDLE: join(scratch(), "none.pem") }), /none.pem .*cannot be read/],
  ])("mistake %# is explained, with no password", async (variables, message) => {
    await secured();
    useEnvironment(variables(await forwardProxy({ login: `me:${PASSWORD}` })));
    const error = await filesFound({ profile: "user" }).catch((thrown) => thrown);
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain("HUSH");
  });

  test("a proxy that never answers does not keep the program alive", async () => {
    await secured();
    const proxy = await forwardProxy({ stall: true });
    const args = ["list", "--profile", "user", "--request-timeout", "1s", "--max-attempts", "1"];
    const result = await runCli(args, { env: { HTTPS_PROXY: proxy.host } });
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining("got no answer") });
  });
});

test("an S3-compatible store gets no upload checksum, unless the user asks for one", async () => {
  const { aws } = await company();
  const upload = async () => {
    await buildCatalog({ out: "s3://lake/c.duckdb", profile: "user" });
    return Object.keys(aws.requests.findLast(({ operation }) => operation === "PutObject").headers).join();
  };
  expect(await upload()).not.toMatch(/checksum|trailer/);
  useEnvironment({ AWS_REQUEST_CHECKSUM_CALCULATION: "WHEN_SUPPORTED" });
  expect(await upload()).toMatch(/checksum/);
});
