"""Loading and write-back on Neo4j, beside py2neo's bulk merge of the same rows under the same constraints.

    python -m benchmarks.neo4j_load MESSAGES.csv

The file is read and derived once, outside the timing. Both sides then start from Arrow tables and an empty database
on one warm, throwaway server. CPU time is the server's plus the client's.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import py2neo
import pyarrow as pa
from py2neo.bulk import merge_nodes, merge_relationships

from benchmarks.common import print_comparison
from graphdb.locate import open_store
from graphdb.neo4j import layout
from graphdb.neo4j.server import LocalServer
from graphdb.runs import Run
from graphdb.schema import NODE_TABLES, RELATIONSHIPS, TABLES, USERS
from ingest.load import load_files

SCORED_USERS = 50_000
READS = 20


class Bench:
    """Both sides' connections to one server."""

    def __init__(self, server: LocalServer, batch_sizes: list[int]) -> None:
        login = server.start()
        self.server, self.batch_sizes = server.process(), batch_sizes
        self.store = open_store(login.uri, password=login.password)
        self.graph = py2neo.Graph(login.uri, auth=(login.username, login.password))

    def empty(self) -> None:
        """Leave no data, and all constraints and indexes."""
        self.graph.run("MATCH ()-[x]->() CALL (x) { DELETE x } IN TRANSACTIONS OF 50000 ROWS")
        self.graph.run("MATCH (x) CALL (x) { DELETE x } IN TRANSACTIONS OF 50000 ROWS")
        with self.store.writing("define the schema"):
            pass

    def timed(self, name: str, work: Callable[[], object], prepare: Callable[[], object]) -> np.ndarray:
        """Wall time and CPU time."""
        prepare()
        start = self._clocks()
        work()
        wall, server, client = self._clocks() - start
        print(f"  {name:<44} {wall:6.2f} s {server + client:6.2f} CPU s (server {server:.2f})", flush=True)
        return np.array([wall, server + client])

    def compare(
        self, work: str, ours: Callable[[], object], theirs: Callable[[int], object], prepare: Callable[[], object]
    ) -> None:
        """The two take turns, and each keeps its best."""
        turns = [
            (
                self.timed(f"py2neo, batches of {size:,}", partial(theirs, size), prepare),
                self.timed("newsgraph", ours, prepare),
            )
            for size in self.batch_sizes
        ]
        peer, own = np.min(turns, axis=0)
        print_comparison(work, "py2neo", own[0], peer[0], "wall s")
        print(f"  {peer[1] / own[1]:.1f} times by CPU time", flush=True)

    def load(self, tables: dict[str, pa.Table]) -> None:
        with self.store.writing("load"):
            for name, rows in tables.items():
                self.store.upsert(name, rows)

    def merge(self, tables: dict[str, pa.Table], size: int) -> None:
        for table in (table for table in NODE_TABLES if table.name in tables):
            rows = tables[table.name]
            names = [column.name for column in table.properties() if column.name in rows.column_names]
            for batch in lists(rows.select(names), size):
                merge_nodes(self.graph.auto(), batch, (table.label, "id"), keys=names)
        for edge in (edge for edge in RELATIONSHIPS if edge.table.name in tables):
            rows = tables[edge.table.name]
            if not {edge.start, edge.end} <= set(rows.column_names):
                continue
            names = [column.name for column in edge.properties if column.name in rows.column_names]
            rows = rows.filter(rows[edge.start].is_valid()).select([edge.start, edge.end, *names])
            start, end = ((layout.label(table), "id") for table in (edge.start_table, edge.end_table))
            for batch in lists(rows.filter(rows[edge.end].is_valid()), size):
                triples = [(row[0], row[2:] if names else {}, row[1]) for row in batch]
                key = (edge.type, *edge.table.key[2:])
                merge_relationships(self.graph.auto(), triples, key, start, end, keys=names or None)

    def write_back(self, width: int) -> None:
        ids = pa.array([f"user {number}" for number in range(SCORED_USERS)])
        rng, rows = np.random.default_rng(0), {}

        def renew() -> None:
            vectors = pa.FixedSizeListArray.from_arrays(rng.random(len(ids) * width, np.float32), width)
            columns = {"id": ids, "risk": rng.random(len(ids)), "embedding": vectors}
            rows["users"] = pa.table(columns).cast(USERS.arrow_schema(columns))

        def prepare() -> None:
            renew()
            self.graph.run(f"DROP INDEX {layout.vector_index(USERS)} IF EXISTS")

        def ours() -> None:
            self.store.write_results(Run("score", "account", "benchmark", 0), rows)

        def theirs(size: int) -> None:
            stamp = pa.repeat(os.urandom(6).hex(), len(ids))
            self.merge({"users": rows["users"].append_column("account_run", stamp)}, size)

        print(f"Write back a score and a vector of {width} for {len(ids):,} accounts, first without the vector index")
        self.store.upsert("users", pa.table({"id": ids}))
        for warm_up in (partial(theirs, 10_000), ours):
            prepare()
            warm_up()
        self.compare(f"Write vectors of {width} back to Neo4j", ours, theirs, prepare)
        indexed = partial(self.graph.run, "CALL db.awaitIndexes(3600)")
        self.timed("newsgraph, until its vector index is online", lambda: (ours(), indexed()), prepare)
        self.timed("py2neo, into the live vector index", partial(theirs, 10_000), renew)

    def neighbourhoods(self, articles: pa.ChunkedArray) -> None:
        read = partial(self.store.read, "engagements", where={"article": articles})
        edges, start = len(read()), self._clocks()
        for _ in range(READS):
            read()
        wall, server, client = (self._clocks() - start) * 1000 / READS
        print(f"  the {edges:,} stance edges of {len(articles)} articles: {wall:.1f} ms, {server + client:.1f} CPU ms")

    def _clocks(self) -> np.ndarray:
        return np.array([time.perf_counter(), sum(self.server.cpu_times()[:2]), time.process_time()])


def lists(rows: pa.Table, size: int) -> Iterator[list[list[object]]]:
    """Batches of rows as Python lists, with times as integers: py2neo is slow to pack a `datetime`."""
    for start in range(0, len(rows), size):
        batch = rows.slice(start, size).columns
        columns = (column.cast(pa.int64()) if pa.types.is_timestamp(column.type) else column for column in batch)
        yield [list(row) for row in zip(*(column.to_pylist() for column in columns), strict=True)]


def derived_tables(messages: Path, folder: Path) -> dict[str, pa.Table]:
    with closing(open_store(folder)) as store:
        load_files(store, [messages])
        tables = {name: store.read(name) for name in TABLES}
    return {
        name: rows.select([column for column in rows.column_names if rows[column].null_count < len(rows)])
        for name, rows in tables.items()
        if len(rows)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("messages", type=Path, help="any file that 'newsgraph ingest' reads")
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[2_000, 10_000, 50_000], help="py2neo's")
    parser.add_argument("--widths", type=int, nargs="*", default=[16, 128], help="of the vectors written back")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        tables = derived_tables(arguments.messages, Path(folder, "embedded"))
        server = LocalServer(Path(folder, "neo4j"), memory="3g")
        try:
            bench = Bench(server, arguments.batch_sizes)
            sample = {name: rows.slice(0, 30_000) for name, rows in tables.items()}
            for warm_up in (partial(bench.load, sample), partial(bench.merge, sample, 10_000)):
                bench.empty()
                warm_up()
            print("Load", ", ".join(f"{len(rows):,} {name}" for name, rows in tables.items()))
            bench.compare("Load into Neo4j", partial(bench.load, tables), partial(bench.merge, tables), bench.empty)
            bench.neighbourhoods(tables["articles"]["id"].sort().slice(0, 100))
            bench.empty()
            for width in arguments.widths:
                bench.write_back(width)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
