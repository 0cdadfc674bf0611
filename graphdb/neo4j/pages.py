"""Fetching the rows that a pattern binds to `x`, in transactions of a bounded size."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import pyarrow as pa
from neo4j import ManagedTransaction

from graphdb.neo4j import layout, values
from graphdb.neo4j.connection import Connection
from graphdb.tables import Column, Table

MOST_ROWS = 250_000
"""What one transaction collects: references to so many rows, and the values of one page."""

_PAGE_ROWS = {"bytes": 8, "vector": 2_000}
_THREADS = 3
_MANY_PROPERTIES = 5


@dataclass
class Pages:
    """Some columns of a table. A record for each page is ten times as fast as one for each row."""

    connection: Connection
    table: Table
    names: list[str]
    patient: bool

    def scan(self, condition: str = "true", parameters: Mapping[str, Any] | None = None, *, step: int = 1) -> pa.Table:
        """Every row that meets the condition. Many rows are fetched by ranges of their numbers, several at once.

        The numbers of all those rows must differ by multiples of `step`.
        """
        parameters = dict(parameters or {})
        if (rows := self._fetch(self._match(condition), parameters, MOST_ROWS)) is not None:
            return rows
        return self._within(self._ranges(MOST_ROWS, condition, parameters), condition, parameters, step)

    def parts(self, most_rows: int) -> Iterator[pa.Table]:
        """Every row, at most so many at a time."""
        width = min(most_rows, MOST_ROWS)
        ranges, at_once = self._ranges(width, "true", {}), most_rows // width
        for start in range(0, len(ranges), at_once):
            yield self._within(ranges[start : start + at_once], "true", {})

    def share(self, number: int, shares: int) -> pa.Table:
        """One of so many shares of the rows. The server passes over the other rows' numbers, and reads none of them."""
        return self.scan("id(x) % $_shares = $_share", {"_share": number, "_shares": shares}, step=shares)

    def look_up(self, match: str, wanted: pa.Table) -> pa.Table:
        """The rows that `match` finds for each row `i` of `wanted`, which is halved until those are few enough."""
        rows, half = None, len(wanted) // 2
        if len(wanted) <= MOST_ROWS:
            rows = self._fetch(f"{values.EACH_ROW} {match}", values.parameters(wanted), MOST_ROWS if half else None)
        if rows is None:
            return pa.concat_tables(
                [self.look_up(match, wanted.slice(0, half)), self.look_up(match, wanted.slice(half))]
            )
        return rows

    def _match(self, condition: str) -> str:
        return f"MATCH {layout.pattern(self.table)} WHERE {condition}"

    def _ranges(self, width: int, condition: str, parameters: dict[str, Any]) -> list[tuple[int, int]]:
        """The first and last number of the rows that meet the condition, in each stretch of `width` numbers."""
        query = f"{self._match(condition)} RETURN id(x) / $_width AS stretch, min(id(x)), max(id(x)) ORDER BY stretch"
        stretches = self.connection.fetch(query, parameters | {"_width": width}, patient=self.patient)
        return [(first, last) for _, first, last in stretches]

    def _within(
        self, ranges: list[tuple[int, int]], condition: str, parameters: dict[str, Any], step: int = 1
    ) -> pa.Table:
        seek = layout.by_number(self.table, "number")
        match = f"UNWIND range($_first, $_last, $_step) AS number {seek} AND {condition}"
        each = (parameters | {"_first": first, "_last": last, "_step": step} for first, last in ranges)
        with ThreadPoolExecutor(_THREADS) as pool:
            return pa.concat_tables(pool.map(partial(self._fetch, match), each))

    def _fetch(self, match: str, parameters: Mapping[str, Any], most: int | None = None) -> pa.Table | None:
        """The rows, or None if there are more than `most`."""
        query = f"""
            {match} WITH x LIMIT $_most + 1 WITH collect(x) AS found
            UNWIND CASE WHEN size(found) > $_most THEN [null] ELSE range(0, size(found) - 1, $_page) END AS first
            CALL (found, first) {{ UNWIND found[first..first + $_page] AS x {self._projection} }}
            RETURN first, page"""
        page_rows = min(_PAGE_ROWS.get(self.table[name].type, 10_000) for name in self.names)
        schema = self.table.arrow_schema(self.names)

        def fetch(tx: ManagedTransaction) -> pa.Table | None:
            records = tx.run(query, {**parameters, "_page": page_rows, "_most": most or 1 << 31})
            pages = {first: values.to_arrow(page, schema) for first, page in records}
            return None if None in pages else pa.concat_tables(pages.values() or [schema.empty_table()])

        return self.connection.read(fetch, patient=self.patient)

    @cached_property
    def _projection(self) -> str:
        columns = [self.table[name] for name in self.names]
        links = [column for column in columns if column.relationship]
        # Each property is a walk along the row's chain of them, so many are read in one walk, unless some are large.
        light = all(column.type != "vector" for column in self.table.columns)
        holder = "p" if light and len(columns) - len(links) >= _MANY_PROPERTIES else "x"
        clauses = ["WITH x, properties(x) AS p"] if holder == "p" else []
        for link in links:
            other = f"`to_{link.name}`:{layout.label(layout.target(link))}"
            clauses.append(f"OPTIONAL MATCH {layout.link_pattern(link, 'x', other)}")
        cells = ", ".join(self._value(column, holder) for column in columns)
        return f"{' '.join(clauses)} RETURN collect([{cells}]) AS page"

    def _value(self, column: Column, holder: str) -> str:
        if self.table.relationship and column in layout.ends(self.table):
            return "startNode(x).id" if column is self.table.columns[0] else "endNode(x).id"
        return f"`to_{column.name}`.id" if column.relationship else values.fetched(column, holder)
