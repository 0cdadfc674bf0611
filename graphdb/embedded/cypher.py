"""Runs Cypher for the embedded store, in warm processes under hard limits of time and memory."""

import subprocess
import sys
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from threading import BoundedSemaphore, Lock, Thread
from typing import Any

import psutil
import pyarrow as pa

from graphdb import cypher_guard
from graphdb.embedded.messages import POOL_BYTES, decode, encode
from graphdb.embedded.snapshot import current_snapshot, last_snapshot
from graphdb.errors import NewsgraphError, QueryError, StoreError
from graphdb.store import Store

MAX_MEMORY_BYTES = POOL_BYTES + (1 << 30)
MAX_WORKERS = 4
PROCEDURES = ("db_version", "show_connection", "show_functions", "show_tables", "table_info")
_WATCH_SECONDS = 0.02


class CypherRunner:
    """Safe to share between threads."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._idle: list[_Worker] = []
        self._idle_lock = Lock()
        self._slots = BoundedSemaphore(MAX_WORKERS)
        self._refresh: Thread | None = None

    def run(
        self, text: str, parameters: Mapping[str, Any], *, timeout: float, max_rows: int | None, fresh: bool
    ) -> pa.Table:
        cypher_guard.check(text, parameters, PROCEDURES)
        try:
            request = encode(pa.Table.from_pylist([dict(parameters)]), text=text, max_rows=max_rows)
        except (pa.ArrowException, OverflowError, UnicodeError) as error:
            raise QueryError(f"Cannot pass the parameters: {error}. Give each list items of one type.") from error
        with self._slots:
            worker = self._worker(self._snapshot(fresh))
            try:
                table, reply = decode(worker.ask(request, timeout))
            except BaseException:
                worker.stop()
                raise
            with self._idle_lock:
                self._idle.append(worker)
        if "error" in reply:
            raise QueryError(_explain(reply["error"]))
        if repeated := [name for name, count in Counter(table.column_names).items() if count > 1]:
            # Neo4j refuses this too. In a DataFrame's records, one would hide the other.
            raise QueryError(f"The query returns two columns named '{repeated[0]}'. Rename one with AS.")
        return table

    def close(self) -> None:
        if self._refresh:
            self._refresh.join()
        with self._idle_lock:
            while self._idle:
                self._idle.pop().stop()

    def _snapshot(self, fresh: bool) -> Path:
        if fresh or not (last := last_snapshot(self._store)):
            return current_snapshot(self._store)
        if not (self._refresh and self._refresh.is_alive()):
            refresh = Thread(target=self._build_quietly, daemon=True)
            refresh.start()
            self._refresh = refresh
        return last

    def _build_quietly(self) -> None:
        # The next query that insists on fresh data meets the same fault and reports it.
        with suppress(NewsgraphError, OSError):
            current_snapshot(self._store)

    def _worker(self, path: Path) -> "_Worker":
        with self._idle_lock:
            while self._idle:
                if (worker := self._idle.pop()).path == path:
                    return worker
                worker.stop()
        try:
            return _Worker(path)
        except StoreError:
            # The file is damaged, or was replaced a moment ago.
            path.unlink(missing_ok=True)
            return _Worker(current_snapshot(self._store))


class _Worker:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._pipe, far_end = Pipe()
        with far_end:
            # -P keeps the working directory, which may hold anyone's files, off the import path.
            command = [sys.executable, "-P", "-m", "graphdb.embedded.worker", str(path), str(far_end.fileno())]
            # In a session of its own, so that Ctrl-C at a terminal reaches only the command.
            self._process = psutil.Popen(
                command,
                pass_fds=[far_end.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
        try:
            self._pipe.recv_bytes()
        except EOFError as error:
            self.stop()
            raise StoreError(
                f"The Cypher engine cannot open {path}. Check that 'import ladybug' works: it needs OpenSSL 3."
            ) from error

    def ask(self, request: bytes, timeout: float) -> bytes:
        deadline = time.monotonic() + timeout
        try:
            self._pipe.send_bytes(request)
            while not self._pipe.poll(_WATCH_SECONDS):
                if time.monotonic() > deadline:
                    raise QueryError(f"The query ran past its time limit of {timeout:g} s. Narrow it, or allow longer.")
                if self._process.memory_info().rss > MAX_MEMORY_BYTES:
                    raise QueryError(f"The query needs over {MAX_MEMORY_BYTES >> 30} GB of memory. Narrow it.")
            return self._pipe.recv_bytes()
        except (EOFError, ConnectionError, psutil.Error) as error:
            raise QueryError("The Cypher engine crashed on this query; the data is safe. Reword the query.") from error

    def stop(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.kill()
        self._process.wait()
        self._pipe.close()


def _explain(error: str) -> str:
    if "read-only" in error:
        return "Cypher is read-only here. Change data with 'newsgraph ingest'."
    return f"The query failed: {' '.join(error.replace('^', '').split())}"
