// The Python module that Superset's configuration imports. A bundle can hold neither code nor a connection's set-up.
import type { Sql } from "../../duckdb/sql.ts";
import { asScript } from "../catalog/connection-setup.ts";
import { SET_ASYNC_THREADS } from "../catalog/thread-count.ts";
import { engineSettings, type SupersetDatabase } from "./bundle.ts";

export interface ModuleOptions {
  /** Where the S3 secrets come from: the catalog's stored set-up, `glue-duckdb setup --with-keys`, or the user. */
  readonly signIn: "stored" | "with-keys" | "none";
  /** For `none`, and for a catalog of format 1, which stores no set-up. */
  readonly fallbackSetup: readonly Sql[];
}

/** Tells a module that may be replaced from a file of the user's. */
export const MODULE_MARK = "# Written by `glue-duckdb superset`, which replaces it. Import it from superset_config.py.";

/** Python reads JSON's texts, and its objects of texts and numbers, as JSON does. */
const python = (value: string | Record<string, string | number>) => JSON.stringify(value);

export function configModule(database: SupersetDatabase, { signIn, fallbackSetup }: ModuleOptions): string {
  const setups = { stored: storedSetup(fallbackSetup), "with-keys": SETUP_WITH_KEYS, none: fixedSetup(fallbackSetup) };
  return `${MODULE_MARK}
"""Sets up each connection to one glue-duckdb catalog, and makes duckdb-engine safe in a worker with threads."""
${(signIn === "with-keys" ? KEY_IMPORTS : IMPORTS).join("\n")}

import duckdb
import duckdb_engine

CATALOG = ${python(database.path)}
SETTINGS = ${python(engineSettings(database))}
SET_ASYNC_THREADS = ${python(SET_ASYNC_THREADS)}
${setups[signIn]}
${HOOKS}`;
}

const IMPORTS = ["functools", "os", "tempfile", "threading", "uuid"].map((module) => `import ${module}`);
const KEY_IMPORTS = [...[...IMPORTS, "import subprocess"].sort(), "from time import monotonic"];

const storedSetup = (fallback: readonly Sql[]) => `# For a catalog of format 1, which stores no set-up.
FALLBACK_SETUP = ${python(asScript(fallback))}


def setup_sql(connection):
    """The catalog's own copy follows every rebuild, so a new bucket needs no restart."""
    (stored,) = connection.execute("SELECT options->>'setup' FROM _catalog.build").fetchone()
    return stored or FALLBACK_SETUP
`;

const fixedSetup = (setup: readonly Sql[]) => `SETUP = ${python(asScript(setup))}


def setup_sql(connection):
    return SETUP
`;

const SETUP_WITH_KEYS = `# AWS hands out new credentials five minutes before the old ones expire.
KEEP_KEYS_SECONDS = 60
SIGN_IN_TIMEOUT_SECONDS = 60


def setup_sql(connection):
    return sign_in(monotonic() // KEEP_KEYS_SECONDS, os.stat(CATALOG).st_mtime_ns)


@functools.lru_cache(maxsize=1)
def sign_in(period, build):
    """Runs again in each period and after each rebuild. The keys come through a pipe, and stay in memory."""
    command = ["glue-duckdb", "setup", "--catalog", CATALOG, "--with-keys"]
    try:
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", timeout=SIGN_IN_TIMEOUT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RuntimeError(f"Cannot run glue-duckdb, which must be on Superset's PATH: {error}") from None
    if result.returncode != 0:
        raise RuntimeError(f"glue-duckdb cannot sign in to AWS: {result.stderr.strip()}")
    return result.stdout
`;

const HOOKS = `
@functools.lru_cache(maxsize=None)
def spill_folder(process_id):
    """Private to one process, and removed when it ends."""
    return tempfile.TemporaryDirectory(prefix="glue-duckdb-")


def set_up_instance(connection):
    """Overlapping connections of a process share one DuckDB, and with it these settings."""
    folder = spill_folder(os.getpid()).name
    (current,) = connection.execute("SELECT current_setting('temp_directory')").fetchone()
    if current.startswith(folder):
        return
    # By default every worker would spill to files of the same names, beside the catalog.
    for name, value in {**SETTINGS, "temp_directory": os.path.join(folder, uuid.uuid4().hex)}.items():
        connection.execute(f"SET GLOBAL {name} = ?", [value])


def set_up(connection):
    set_up_instance(connection)
    try:
        connection.execute(setup_sql(connection))
    except duckdb.Error as error:
        # The lines after the first quote the statement, which may hold a key.
        reason = str(error).partition("\\n")[0]
        raise RuntimeError(f"DuckDB refused the set-up of {CATALOG}: {reason}") from None
    if duckdb.__version__.startswith("2."):
        connection.execute(SET_ASYNC_THREADS)


_connect = duckdb_engine.Dialect.connect
_setup_lock = threading.Lock()


def connect(dialect, *arguments, **parameters):
    connection = _connect(dialect, *arguments, **parameters)
    if os.path.abspath(parameters.get("database") or "") != os.path.abspath(CATALOG):
        return connection
    try:
        # Two connections that replace one secret at once would conflict.
        with _setup_lock:
            set_up(connection)
    except BaseException:
        connection.close()
        raise
    return connection


_init_preparer = duckdb_engine.DuckDBIdentifierPreparer.__init__
_preparer_lock = threading.Lock()


def init_preparer(*arguments, **options):
    """The driver queries DuckDB's one default connection here, and two threads doing so crash the worker."""
    with _preparer_lock:
        _init_preparer(*arguments, **options)


duckdb_engine.Dialect.connect = connect
duckdb_engine.DuckDBIdentifierPreparer.__init__ = init_preparer
`;
