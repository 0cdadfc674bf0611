"""The right to write: one holder at a time, whose every batch takes effect exactly once.

The lock is an open transaction, which the server ends when its client dies. A restart of the server ends it too,
so each batch also checks, on the node of its lane, that no later writer has taken over and that it has not
already committed.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import count
from queue import SimpleQueue
from threading import Timer
from typing import Any, TypeVar
from uuid import uuid4

from neo4j import ManagedTransaction
from neo4j.exceptions import DriverError, Neo4jError

from graphdb.errors import StoreError
from graphdb.neo4j.connection import Connection

T = TypeVar("T")
R = TypeVar("R")

log = logging.getLogger("newsgraph")

# Commits that share a node take turns on the server, so more lanes would only wait.
_LANES = 3
_QUIET_WAIT_SECONDS = 3

_CREATE_LOCK = "CREATE CONSTRAINT newsgraph_lock IF NOT EXISTS FOR (lock:_Lock) REQUIRE lock.id IS UNIQUE"
_LOCK = "MATCH (lock:_Lock) SET lock.held = true RETURN count(lock)"
# This waits for any batch of a dead writer that is still committing.
_TAKE_LANES = "UNWIND range(0, $lanes - 1) AS id MERGE (lane:_Lane {id: id}) SET lane.writer = $writer, lane.batch = -1"
_ENTER_LANE = """
    MATCH (lane:_Lane {id: $lane}) SET lane.used = true
    WITH lane, lane.batch = $batch AS done WHERE lane.writer = $writer
    SET lane.batch = $batch RETURN done"""


class Lease:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._id = uuid4().hex
        self._batches = count()
        self._free_lanes: SimpleQueue[int] = SimpleQueue()
        for lane in range(_LANES):
            self._free_lanes.put(lane)
        connection.execute(_TAKE_LANES, {"lanes": _LANES, "writer": self._id})

    def run(self, statement: str, parameters: Mapping[str, Any] | None = None) -> list[Any]:
        """Commit one statement, once. Its records are lost if the answer to its commit was."""
        lane = self._free_lanes.get()
        ticket = {"lane": lane, "writer": self._id, "batch": next(self._batches)}

        def attempt(tx: ManagedTransaction) -> list[Any]:
            entered = tx.run(_ENTER_LANE, ticket).single()
            if entered is None:
                raise StoreError(
                    f"Another command began to write to {self.connection.address} while this one was cut off. "
                    "Run this one again."
                )
            return [] if entered["done"] else list(tx.run(statement, dict(parameters or {})))

        try:
            return self.connection.write(attempt)
        finally:
            self._free_lanes.put(lane)

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Do `work` on every lane at once. A failure cancels the items that have not started."""
        with ThreadPoolExecutor(_LANES) as pool:
            return list(pool.map(work, items))


@contextmanager
def lease(connection: Connection) -> Iterator[Lease]:
    """Wait for other writers to end, and keep them out."""
    notice = Timer(
        _QUIET_WAIT_SECONDS, log.warning, ["Waiting for another command that is writing to %s.", connection.address]
    )
    if not connection.fetch("MATCH (lock:_Lock) RETURN 1"):
        connection.execute(_CREATE_LOCK)
        connection.execute("MERGE (:_Lock {id: 0})")
    # The lock has a connection of its own, since only hanging up ends a wait for it.
    with connection.explained(), closing(Connection(connection.address)) as holder:
        session = holder.session(write=True)
        notice.start()
        try:
            session.begin_transaction(timeout=0).run(_LOCK).consume()
        finally:
            notice.cancel()
        try:
            yield Lease(connection)
        finally:
            # If the server has gone, so has the lock.
            with suppress(Neo4jError, DriverError):
                session.close()
