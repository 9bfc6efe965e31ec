import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runProgram } from "../../support/process.ts";
import { condaEnvironment } from "./conda.ts";
import { duckdbPrefix } from "./duckdb-cli.ts";
import { freePort, startServer } from "./servers.ts";

// With later versions of the last four, Superset 4.1.2 does not start or has no login page.
const PACKAGES = [
  "python=3.11",
  "superset=4.1.2",
  "duckdb-engine=0.15.0",
  "python-duckdb=1.5.1",
  "flask-limiter=3.8.0",
  "marshmallow=3.26.2",
  "setuptools=80.10.2",
  "wtforms=2.3.3",
];

/** Its `bin/python` has DuckDB 1.5.1. */
export const supersetPrefix = () => condaEnvironment("superset", PACKAGES);

export const LOGIN = { username: "admin", password: "admin" };

/**
 * An empty Superset with one worker of eight threads, and `home` as its user's home folder. `ready` resolves to what the
 * worker needs beyond that, so a catalog can be built while Superset's own database is made: `config`, lines for
 * superset_config.py such as the import of the generated module, and `env`, variables such as PYTHONPATH.
 */
export async function startSuperset(home, ready = {}) {
  const prefix = await supersetPrefix();
  mkdirSync(home, { recursive: true });
  const config = join(home, "superset_config.py");
  writeFileSync(
    config,
    `import duckdb

SECRET_KEY = "a key for this test alone, long enough to be accepted"
SQLALCHEMY_DATABASE_URI = ${JSON.stringify(`sqlite:///${home}/superset.db`)}
RATELIMIT_ENABLED = False

# conda-forge's httpfs is unsigned. The connection is otherwise the one that the bundle describes.
_connect = duckdb.connect
_unsigned = {"allow_unsigned_extensions": True, "autoinstall_known_extensions": False,
             "extension_directory": ${JSON.stringify(join(await duckdbPrefix(), "duckdb/extensions"))}}
duckdb.connect = lambda *args, config={}, **rest: _connect(*args, config={**config, **_unsigned}, **rest)
`,
  );
  const env = { HOME: home, FLASK_APP: "superset", SUPERSET_HOME: home, SUPERSET_CONFIG_PATH: config };
  const superset = (...args) => runProgram(join(prefix, "bin/superset"), args, { env });
  await superset("db", "upgrade");
  const admin = { ...LOGIN, firstname: "Superset", lastname: "Admin", email: "admin@example.invalid" };
  await superset("fab", "create-admin", ...Object.entries(admin).flatMap(([key, value]) => [`--${key}`, value]));
  await superset("init");

  const worker = await ready;
  appendFileSync(config, `\n${worker.config ?? ""}\n`);
  const address = `127.0.0.1:${await freePort()}`;
  const url = `http://${address}`;
  const args = ["-b", address, "-w", "1", "--threads", "8", "--no-control-socket", "superset.app:create_app()"];
  const options = { env: { ...worker.env, ...env }, ready: `${url}/health` };
  // Without keep-alive, no request can meet an idle connection just as gunicorn closes it.
  const timeouts = ["--timeout", "180", "--keep-alive", "0"];
  const { stop, output } = await startServer(join(prefix, "bin/gunicorn"), [...timeouts, ...args], options);
  return { url, stop, output, ...(await signIn(url)) };
}

async function signIn(url) {
  const headers = { Accept: "application/json" };
  async function api(path, body) {
    const json = body && !(body instanceof FormData);
    const response = await fetch(`${url}/api/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: { ...headers, ...(json && { "Content-Type": "application/json" }) },
      body: json ? JSON.stringify(body) : body,
    });
    headers.Cookie ??= response.headers.getSetCookie()[0]?.split(";")[0];
    if (!headers.Cookie) delete headers.Cookie;
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
    return response.json();
  }
  headers.Authorization = `Bearer ${(await api("security/login", { ...LOGIN, provider: "db" })).access_token}`;
  headers["X-CSRFToken"] = (await api("security/csrf_token/")).result;

  return {
    api,
    /** The id of each dataset, by its name. */
    async datasetIds() {
      const { result } = await api("dataset/?q=(page_size:100)");
      return Object.fromEntries(result.map((dataset) => [dataset.table_name, dataset.id]));
    },
    /**
     * The rows of a `count` by `groups`, or of a `total` if that gives an aggregate's SQL. As in a new chart, `range`
     * applies to the dataset's main time column.
     */
    async chart(id, { range, groups = [], total } = {}) {
      const col = range && (await api(`dataset/${id}`)).result.main_dttm_col;
      const filters = range ? [{ col, op: "TEMPORAL_RANGE", val: range }] : [];
      const metric = total ? { expressionType: "SQL", sqlExpression: total, label: "total" } : "count";
      const queries = [{ columns: groups, metrics: [metric], filters, orderby: [[metric, true]] }];
      return (await api("chart/data", { datasource: { id, type: "table" }, force: true, queries })).result[0].data;
    },
    /** What the Import button of the Datasets page sends. */
    importBundle(path) {
      const form = new FormData();
      form.set("formData", new Blob([readFileSync(path)]), "bundle.zip");
      form.set("overwrite", "true");
      return api("dataset/import/", form);
    },
  };
}
