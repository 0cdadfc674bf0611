"""One graph for ranks that are in step, at the cost to the store of one process's reads."""

import pyarrow as pa

from gnn.ranks.jobs import in_step
from graphdb.graph import Graph, Where


class SharedGraph(Graph):
    """Each rank pulls its share of a whole table, and gets the rest from the others.

    All ranks hold the same rows, whatever is written meanwhile. Each read is an exchange, so they must all make the
    same reads in the same order; where they do not, they fail as one. Outside a job, this is a plain graph.
    """

    def _read(self, table: str, columns: list[str], where: Where) -> pa.Table:
        if not (link := in_step()):
            return super()._read(table, columns, where)
        rows = None if link.rank else super()._read(table, columns, where)
        return link.all_rows(f"{table} {columns} by {list(where)}", rows)

    def _read_whole(self, table: str, columns: list[str]) -> tuple[pa.Table, int | None]:
        if not (link := in_step()):
            return super()._read_whole(table, columns)

        def versions() -> set[int | None]:
            return set(link.gather("version", self._store.state().settled_version))

        before = versions()
        if len(before) == 1 and None not in before:
            rows = link.all_rows(table, self._store.read_share(table, columns, link.rank, link.size))
            if versions() == before:
                return rows, before.pop()
        # Beside a write, a row may move between shares, and be pulled twice or never. So rank 0 reads it all.
        return self._read(table, columns, {}), None
