"""What passes between the store and its Cypher processes."""

import json
from typing import Any

import pyarrow as pa

from graphdb.arrow import to_stream

# Ladybug would otherwise reserve 8 TB of addresses, which some systems refuse.
MAX_FILE_BYTES = 1 << 38
POOL_BYTES = 2 << 30


def encode(table: pa.Table, **fields: Any) -> bytes:
    return to_stream(table.replace_schema_metadata({"fields": json.dumps(fields)}))


def decode(message: bytes) -> tuple[pa.Table, dict[str, Any]]:
    table = pa.ipc.open_stream(message).read_all()
    return table.replace_schema_metadata(), json.loads(table.schema.metadata[b"fields"])
