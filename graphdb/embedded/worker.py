"""The process in which Ladybug runs, so that a query can be killed and can crash nothing else.

It takes the Cypher file and a pipe's descriptor as arguments. Each request and reply is one Arrow table.
"""

import os
import resource
import sys
import time
from datetime import UTC, datetime
from decimal import Decimal
from multiprocessing.connection import Connection as Pipe
from threading import Thread
from typing import Any

import ladybug
import pyarrow as pa

from graphdb.cypher_results import to_table
from graphdb.embedded.messages import MAX_FILE_BYTES, POOL_BYTES, decode, encode

_PLAIN_TYPES = {"STRING", "BOOL", "DOUBLE", "FLOAT", "INT64", "INT128", "TIMESTAMP", "STRING[]"}


class Reader:
    """Answers queries from one file, in the form that `graphdb.cypher_results` describes."""

    def __init__(self, path: str) -> None:
        self._database = ladybug.Database(path, read_only=True, buffer_pool_size=POOL_BYTES, max_db_size=MAX_FILE_BYTES)
        self._connection = ladybug.Connection(self._database)
        self._labels = dict(self._execute("CALL show_tables() WHERE type = 'NODE' RETURN id, name").get_all())
        self._unnamed_ends: list[dict[str, Any]] = []

    def answer(self, text: str, parameters: dict[str, Any], max_rows: int | None) -> pa.Table:
        result = self._execute(text, {name: _naive(value) for name, value in parameters.items()})
        fits = max_rows is None or result.get_num_tuples() <= max_rows
        if fits and set(result.get_column_data_types()) <= _PLAIN_TYPES:
            table = result.get_as_arrow()
            return table.cast(pa.schema(field.with_type(_usual_type(field.type)) for field in table.schema))
        self._unnamed_ends = []
        rows = self._plain(result.get_all() if fits else result.get_n(max_rows))
        self._name_ends()
        return to_table(result.get_column_names(), rows)

    def _execute(self, text: str, parameters: dict[str, Any] | None = None) -> Any:
        return self._connection.execute(text, parameters)

    def _plain(self, value: Any) -> Any:
        match value:
            case datetime():
                return value.replace(tzinfo=value.tzinfo or UTC)
            case Decimal():
                return int(value) if value == int(value) else float(value)
            case list():
                return [self._plain(item) for item in value]
            case {"_NODES": nodes, "_RELS": relationships}:
                return {"nodes": self._plain(nodes), "relationships": self._plain(relationships)}
            case {"_LABEL": label, "_SRC": start, "_DST": end}:
                self._unnamed_ends.append({"_type": label, "_start": start, "_end": end} | self._properties(value))
                return self._unnamed_ends[-1]
            case {"_LABEL": label}:
                return {"_label": label} | self._properties(value)
            case dict():
                return {str(name): self._plain(item) for name, item in value.items()}
        return value

    def _properties(self, element: dict[str, Any]) -> dict[str, Any]:
        return {name: self._plain(value) for name, value in element.items() if name[0] != "_" and value is not None}

    def _name_ends(self) -> None:
        """Swap Ladybug's row numbers at the ends of relationships for the nodes' own ids."""
        ends = [(edge, side, edge[side]) for edge in self._unnamed_ends for side in ("_start", "_end")]
        ids = {}
        for table in {end["table"] for *_, end in ends}:
            query = f"MATCH (n:`{self._labels[table]}`) WHERE offset(id(n)) IN $rows RETURN offset(id(n)), n.id"
            rows = list({end["offset"] for *_, end in ends if end["table"] == table})
            ids[table] = dict(self._execute(query, {"rows": rows}).get_all())
        for edge, side, end in ends:
            edge[side] = ids[end["table"]][end["offset"]]


def _naive(value: Any) -> Any:
    """Ladybug drops a parameter's offset instead of converting it."""
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    return [_naive(item) for item in value] if isinstance(value, list) else value


def _usual_type(type: pa.DataType) -> pa.DataType:
    if pa.types.is_timestamp(type):
        return pa.timestamp("us", "UTC")
    if pa.types.is_floating(type):
        return pa.float64()
    return pa.int64() if pa.types.is_decimal(type) else type


def _forbid_new_files(reader: Reader) -> None:
    """Behind the check of the query's text: from here on, no file or socket can be opened."""
    # Whatever loads on first use has to load now.
    for text in ("RETURN timestamp('2020-01-01')", "RETURN [timestamp('2020-01-01')], sum(1), interval('1 day')"):
        decode(encode(reader.answer(text, {}, None)))[0].to_pylist()
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))


def _exit_with(parent: int) -> None:
    """A runaway query must not outlive a command that was killed."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(0)


def serve(path: str, pipe: Pipe) -> None:
    Thread(target=_exit_with, args=[os.getppid()], daemon=True).start()
    reader = Reader(path)
    _forbid_new_files(reader)
    pipe.send_bytes(b"")
    while True:
        parameters, request = decode(pipe.recv_bytes())
        try:
            values: dict[str, Any] = next(iter(parameters.to_pylist()), {})
            reply = encode(reader.answer(request["text"], values, request["max_rows"]))
        except Exception as error:
            reply = encode(pa.table({}), error=str(error))
        pipe.send_bytes(reply)


if __name__ == "__main__":
    try:
        serve(sys.argv[1], Pipe(int(sys.argv[2])))
    finally:
        os._exit(0)
