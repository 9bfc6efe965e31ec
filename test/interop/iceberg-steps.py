"""Changes and reads Iceberg tables with pyiceberg. Each line of stdin is a request in JSON, and gets one line back.

A request has `step`, `metadata` (the table's metadata file), `ids` and `out`, where the table's rows are then written
as Parquet. The answer has the new `metadata`, or `refused` where pyiceberg cannot do that step on this table.
"""

import json
import sys
import uuid
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.memory import InMemoryCatalog
from pyiceberg.exceptions import NotInstalledError
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import LongType

START = datetime(2026, 3, 1)
SCALARS = {
    "long": lambda i: i,
    "int": lambda i: i % 50 - 20,
    "float": lambda i: i / 10,
    "double": lambda i: i / 10,
    "decimal": lambda i: Decimal(i) / 4,
    "string": lambda i: ["eu", "us", "añ o/=%"][i % 3],
    "boolean": lambda i: i % 2 == 0,
    "date": lambda i: date(2026, 3, 1 + i % 5),
    "time": lambda i: time(i % 24),
    "timestamp": lambda i: START + timedelta(hours=7 * i, microseconds=i),
    "timestamptz": lambda i: START + timedelta(hours=5 * i),
    "uuid": lambda i: uuid.UUID(int=i).bytes,
    "binary": lambda i: bytes([i % 256, 255]),
}


def value(kind, i):
    if hasattr(kind, "element_type"):
        return [value(kind.element_type, i)]
    if hasattr(kind, "key_type"):
        return [("k", value(kind.value_type, i))]
    if kind.is_struct:
        return {field.name: value(field.field_type, i) for field in kind.fields}
    return SCALARS[str(kind).split("(")[0]](i)


def rows(table, ids):
    return pa.Table.from_pylist([value(table.schema().as_struct(), i) for i in ids], table.schema().as_arrow())


def rename(table, ids):
    with table.update_schema() as schema:
        schema.rename_column(table.schema().fields[-1].name, f"py{ids[0]}")
        schema.add_column(f"added{ids[0]}", LongType())


def repartition(table, _):
    with table.update_spec() as spec:
        for field in table.spec().fields:
            if not isinstance(field.transform, IdentityTransform):
                spec.remove_field(field.name)
        if all(field.name != "region" for field in table.spec().fields):
            spec.add_identity("region")


STEPS = {
    "read": lambda table, ids: None,
    "append": lambda table, ids: table.append(rows(table, ids)),
    "delete": lambda table, ids: table.delete(f"id in ({', '.join(str(i // 2) for i in ids)})"),
    "overwrite": lambda table, ids: table.overwrite(rows(table, ids), f"id < {ids[0] // 4}"),
    "rename": rename,
    "repartition": repartition,
}

for line in sys.stdin:
    request = json.loads(line)
    catalog = InMemoryCatalog("test")
    catalog.create_namespace("db")
    table = catalog.register_table("db.t", request["metadata"])
    try:
        STEPS[request["step"]](table, request.get("ids"))
        if "out" in request:
            pq.write_table(table.scan().to_arrow(), request["out"])
        answer = {"metadata": table.metadata_location}
    except (NotInstalledError, NotImplementedError, pa.ArrowException, ValueError) as error:
        answer = {"refused": f"{type(error).__name__}: {error}"[:300]}
    print(json.dumps(answer), flush=True)
