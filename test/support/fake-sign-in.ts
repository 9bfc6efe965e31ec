// STS, IAM Identity Center (SSO) and a container's credential endpoint, on one loopback port.
//
//   const signIn = await fakeSignIn(aws);       // the fake AWS now takes only keys that were issued here and still hold
//   signIn.env                                  // aws.env with no keys, and with the endpoints and files below
//   signIn.sources.sso                          // the variables that select one credential source: add them to env
//   signIn.expireAll();                         // every key issued so far is refused from now on
//   signIn.calls; signIn.roleOf(accessKey);     // the actions asked for; the role that a key was issued to
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { scratch } from "./duckdb.ts";
import { DEFAULT_ACCOUNT } from "./fake-aws/settings.ts";

export const MFA_CODE = "123456";
const HOUR = 3_600_000;
const SSO_REGION = "eu-north-1";

const roleArn = (role) => `arn:aws:iam::${DEFAULT_ACCOUNT}:role/${role}`;
const tags = (fields) =>
  Object.entries(fields)
    .map(([tag, value]) => `<${tag}>${typeof value === "object" ? tags(value) : value}</${tag}>`)
    .join("");

export async function fakeSignIn(aws) {
  const keys = new Map([["key-of-user", { role: "user" }]]);
  const calls = [];

  function issue(role) {
    const AccessKeyId = `ASIA${role}${keys.size}`;
    keys.set(AccessKeyId, { role, temporary: true });
    const Expiration = new Date(Date.now() + HOUR).toISOString().replace(/\.\d+/, "");
    return { AccessKeyId, SecretAccessKey: `secret-${AccessKeyId}`, SessionToken: `token-${AccessKeyId}`, Expiration };
  }

  function sts(form, signer) {
    const Action = form.get("Action");
    const role = form.get("RoleArn")?.split("/").at(-1) ?? keys.get(signer)?.role;
    const Arn = `arn:aws:sts::${DEFAULT_ACCOUNT}:assumed-role/${role}/session-${calls.length}`;
    const allowed = {
      GetCallerIdentity: keys.has(signer),
      AssumeRole: keys.has(signer) && (role !== "guarded" || form.get("TokenCode") === MFA_CODE),
      AssumeRoleWithWebIdentity: form.get("WebIdentityToken") === "web-token",
    };
    if (!allowed[Action]) return [403, tags({ ErrorResponse: { Error: { Code: "AccessDenied", Message: "Denied" } } })];
    const UserId = `AROA${role}:session-${calls.length}`;
    const result =
      Action === "GetCallerIdentity"
        ? { Arn, UserId, Account: DEFAULT_ACCOUNT }
        : { Credentials: issue(role), AssumedRoleUser: { Arn, AssumedRoleId: UserId } };
    return [200, tags({ [`${Action}Response`]: { [`${Action}Result`]: result } })];
  }

  function answer(action, url, headers, form) {
    if (action === "token") return [200, { accessToken: "sso-token", expiresIn: 3600 }];
    if (action === "federation") {
      if (headers["x-amz-sso_bearer_token"] !== "sso-token") return [401, { message: "Session token not found" }];
      const issued = issue(url.searchParams.get("role_name"));
      const { AccessKeyId: accessKeyId, SecretAccessKey: secretAccessKey, SessionToken: sessionToken } = issued;
      return [200, { roleCredentials: { accessKeyId, secretAccessKey, sessionToken, expiration: Date.now() + HOUR } }];
    }
    if (action === "container") {
      const issued = issue(url.pathname.split("/")[2]);
      return [200, { ...issued, Version: 1, Token: issued.SessionToken, AccountId: DEFAULT_ACCOUNT }];
    }
    return sts(form, /Credential=([^/]*)/.exec(headers.authorization ?? "")?.[1]);
  }

  const server = createServer(async (incoming, outgoing) => {
    const url = new URL(incoming.url, "http://127.0.0.1");
    const form = new URLSearchParams(await text(incoming));
    const action = url.pathname.split("/")[1] || form.get("Action");
    calls.push(action);
    const [status, body] = answer(action, url, incoming.headers, form);
    const isXml = typeof body === "string";
    outgoing.writeHead(status, { "content-type": isXml ? "text/xml" : "application/json" });
    outgoing.end(isXml ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });

  aws.intercept(({ accessKey, headers }) => {
    const key = keys.get(accessKey);
    if (!key || (key.temporary && headers["x-amz-security-token"] !== `token-${accessKey}`)) return "deny";
    return key.expired ? "expired" : undefined;
  });

  const endpoint = `http://127.0.0.1:${server.address().port}`;
  const { env, sources } = writeProfiles(scratch(), endpoint);
  return {
    endpoint,
    calls,
    sources,
    env: { ...aws.env, AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined, ...env },
    roleOf: (accessKey) => keys.get(accessKey)?.role,
    expireAll() {
      for (const key of keys.values()) key.expired = key.temporary;
    },
  };
}

/** A home folder with a profile for each source. Each source gives the role of its own name. */
function writeProfiles(home, endpoint) {
  const write = (name, content) => {
    writeFileSync(join(home, name), content);
    return join(home, name);
  };
  const tokenFile = write("web-token", "web-token");
  const url = `"${endpoint}/container/" + (process.env.PROCESS_ROLE ?? "process")`;
  const program = write("credentials.mjs", `console.log(await (await fetch(${url})).text())`);
  mkdirSync(join(home, ".aws/sso/cache"), { recursive: true });
  const client = { clientId: "c", clientSecret: "s", refreshToken: "r", region: SSO_REGION };
  const ssoProfile = (name, token) => {
    const cached = `.aws/sso/cache/${createHash("sha1").update(name).digest("hex")}.json`;
    write(cached, JSON.stringify({ ...client, ...token }));
    return `[profile ${name}]
sso_session = ${name}
sso_account_id = ${DEFAULT_ACCOUNT}
sso_role_name = ${name}
[sso-session ${name}]
sso_region = ${SSO_REGION}
sso_start_url = ${endpoint}/start`;
  };
  const config = `
[profile user]
aws_access_key_id = key-of-user
aws_secret_access_key = secret-of-user
[profile role]
role_arn = ${roleArn("role")}
source_profile = user
[profile guarded]
role_arn = ${roleArn("guarded")}
source_profile = user
mfa_serial = arn:aws:iam::${DEFAULT_ACCOUNT}:mfa/phone
[profile webprofile]
role_arn = ${roleArn("webprofile")}
web_identity_token_file = ${tokenFile}
[profile process]
credential_process = "${process.execPath}" "${program}"
${ssoProfile("sso", { accessToken: "sso-token", expiresAt: "2999-01-01T00:00:00Z" })}
${ssoProfile("ssorenewed", { accessToken: "expired", expiresAt: "2020-01-01T00:00:00Z" })}
`;
  const profiles = ["user", "role", "webprofile", "process", "sso", "ssorenewed"].map((name) => [
    name,
    { AWS_PROFILE: name },
  ]);
  return {
    env: {
      HOME: home,
      AWS_CONFIG_FILE: write(".aws/config", config),
      AWS_ENDPOINT_URL_STS: endpoint,
      AWS_ENDPOINT_URL_SSO: endpoint,
      AWS_ENDPOINT_URL_SSO_OIDC: endpoint,
    },
    sources: {
      ...Object.fromEntries(profiles),
      web: { AWS_WEB_IDENTITY_TOKEN_FILE: tokenFile, AWS_ROLE_ARN: roleArn("web") },
      container: { AWS_CONTAINER_CREDENTIALS_FULL_URI: `${endpoint}/container/container` },
    },
  };
}
