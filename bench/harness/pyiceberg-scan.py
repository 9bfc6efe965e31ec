"""Answers each line of JSON on stdin, which names a table's metadata and a day, with that day's rows and total."""

import json
import sys

import pyarrow.compute as pc
from pyiceberg.table import StaticTable

tables = {}
for line in sys.stdin:
    request = json.loads(line)
    if request["metadata"] not in tables:
        tables[request["metadata"]] = StaticTable.from_metadata(request["metadata"], request["properties"])
    table = tables[request["metadata"]]
    day = f"ts >= '{request['from']}T00:00:00' and ts < '{request['to']}T00:00:00'"
    rows = table.scan(row_filter=day, selected_fields=("amount",)).to_arrow()
    print(json.dumps([{"rows": len(rows), "total": pc.sum(rows["amount"]).as_py()}]), flush=True)
