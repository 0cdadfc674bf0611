"""A run's results, parked on the server so that any client can finish promoting them."""

import json
from collections.abc import Mapping

import pyarrow as pa

from graphdb.arrow import to_stream
from graphdb.files import CHUNK_BYTES
from graphdb.neo4j.lease import Lease
from graphdb.runs import Run


def stage(lease: Lease, description: str, run: Run, results: Mapping[str, pa.Table], replace: bool) -> None:
    """Upload the results. They count as staged only once the last statement has committed."""
    discard(lease)
    chunks = [
        {"name": name, "start": start, "data": content[start : start + CHUNK_BYTES]}
        for name, content in ((name, to_stream(rows)) for name, rows in {"": run.to_row(), **results}.items())
        for start in range(0, len(content), CHUNK_BYTES)
    ]
    create = "CREATE (:_Staged {name: $name, start: $start, data: $data})"
    lease.map(lambda chunk: lease.run(create, chunk), chunks)
    lease.run(
        "MATCH (state:_State) SET state.staged = $staged, state.promotions = state.promotions + 1",
        {"staged": json.dumps([description, replace])},
    )


def load(lease: Lease, staged: str) -> tuple[str, Run, dict[str, pa.Table], bool]:
    """The arguments of `stage`, given the mark that it left on the state."""
    description, replace = json.loads(staged)
    chunks: dict[str, list[bytes]] = {}
    for name, data in lease.connection.fetch("MATCH (x:_Staged) RETURN x.name, x.data ORDER BY x.start", patient=True):
        chunks.setdefault(name, []).append(data)
    tables = {name: pa.ipc.open_stream(b"".join(parts)).read_all() for name, parts in chunks.items()}
    [run] = tables.pop("").to_pylist()
    return description, Run.from_row(run), tables, replace


def discard(lease: Lease) -> None:
    statement = "MATCH (x:_Staged) WITH x LIMIT 32 DELETE x RETURN count(*)"
    lease.run("MATCH (state:_State) REMOVE state.staged")
    while [tuple(record) for record in lease.run(statement)] != [(0,)]:
        pass
