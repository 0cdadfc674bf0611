"""Anyone's Cypher: checked, then run in a read transaction under a time limit."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice
from typing import Any

import pyarrow as pa
from neo4j import ManagedTransaction, unit_of_work
from neo4j.exceptions import AuthError, ClientError, Neo4jError
from neo4j.graph import Node, Path, Relationship
from neo4j.time import Date, DateTime, Duration, Time

from graphdb import cypher_guard
from graphdb.cypher_results import to_table
from graphdb.errors import QueryError
from graphdb.neo4j.connection import Connection, first_line

PROCEDURES = (
    "db.index.vector.queryNodes",
    "db.labels",
    "db.propertyKeys",
    "db.relationshipTypes",
    "db.schema.nodeTypeProperties",
    "db.schema.relTypeProperties",
)

_BUILT_IN = re.compile(r"(DATE|DATETIME|DURATION|LOCALDATETIME|LOCALTIME|POINT|TIME|VECTOR\.SIMILARITY|COLL)\.\w+")
_CALLED = re.compile(r"(?<!\w)(\w++(?:\s*+\.\s*+\w++)*+)(\s*+\()?")
# Neo4j expands these before it parses, so one could spell a quote or a keyword unseen.
_ESCAPED_ASCII = re.compile(r"\\u+00[0-7]", re.IGNORECASE)
_REFUSED_OPERATORS = ("Administration", "LoadCSV", "Show", "Terminate", "Transaction")
_READ_ONLY = "Cypher is read-only here. Change data with 'newsgraph ingest'."


class CypherRunner:
    """Safe to share between threads."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._check_plan = lru_cache(maxsize=256)(self._explain)

    def run(self, text: str, parameters: Mapping[str, Any], *, timeout: float, max_rows: int | None) -> pa.Table:
        _check_text(text, parameters)

        # To the driver, 0 means no limit.
        @unit_of_work(timeout=max(timeout, 0.001))
        def query(tx: ManagedTransaction) -> pa.Table:
            try:
                result = tx.run(text, _in_utc(dict(parameters)))
                columns, records = list(result.keys()), list(islice(result, max_rows))
                result.consume()
            except Neo4jError as error:
                raise _as_query_error(error, timeout) from None
            except (OverflowError, TypeError, ValueError) as error:
                raise QueryError(f"Cannot pass the parameters: {error}.") from error
            ids = _end_ids(tx, records)
            return to_table(columns, [[_plain(value, ids) for value in record] for record in records])

        self._check_plan(text)
        return self._connection.read(query, fetch_size=max_rows or 10_000)

    def _explain(self, text: str) -> None:
        """A read transaction would still list users, and end other people's transactions."""

        def explain(tx: ManagedTransaction) -> None:
            try:
                summary = tx.run(f"EXPLAIN {text}").consume()
            except Neo4jError as error:
                raise _as_query_error(error, 0) from None
            if summary.query_type != "r" or any(
                name.startswith(_REFUSED_OPERATORS) for name in _operators(summary.plan)
            ):
                raise QueryError(_READ_ONLY)

        self._connection.read(explain)


def _check_text(text: str, parameters: Mapping[str, Any]) -> None:
    """A plan leaves out subqueries inside expressions, and functions, so those are checked in the text."""
    code = cypher_guard.check(text, parameters, PROCEDURES)
    if "\\" in code or _ESCAPED_ASCII.search(text):
        raise QueryError("A query cannot spell plain characters as \\u escapes. Write the characters themselves.")
    listed = {name.upper() for name in PROCEDURES}
    for name, bracket in _CALLED.findall(code):
        # The guard leaves `_` for a name in backticks.
        if bracket and ("." in name or name == "_") and name not in listed and not _BUILT_IN.fullmatch(name):
            raise QueryError("A query can use only Cypher's own functions, not those of plugins.")


def _operators(plan: Any) -> Iterator[str]:
    yield plan["operatorType"]
    for child in plan.get("children", ()):
        yield from _operators(child)


def _as_query_error(error: Neo4jError, timeout: float) -> Exception:
    """The query's own fault, or else the error itself, to be retried or blamed on the server."""
    if "TimedOut" in error.code:
        return QueryError(f"The query ran past its time limit of {timeout:g} s. Narrow it, or allow longer.")
    if "Memory" in error.code:
        return QueryError("The query needs more memory than the server allows. Narrow it.")
    if isinstance(error, ClientError) and not isinstance(error, AuthError):
        return QueryError(f"The query failed: {first_line(error)}")
    return error


def _in_utc(value: Any) -> Any:
    """Neo4j finds two times unequal unless their zones match too, and cannot compare one without a zone."""
    match value:
        case datetime():
            return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
        case list() | tuple():
            return [_in_utc(item) for item in value]
        case dict():
            return {name: _in_utc(item) for name, item in value.items()}
    return value


def _end_ids(tx: ManagedTransaction, records: list[Any]) -> dict[str, str]:
    """Our ids of the nodes at the ends of relationships, which arrive without their properties."""
    ends = {node.element_id for edge in _relationships(records) for node in edge.nodes if node is not None}
    if not ends:
        return {}
    query = "UNWIND $ends AS end MATCH (x) WHERE elementId(x) = end RETURN collect([end, x.id])"
    return dict(tx.run(query, ends=list(ends)).single(strict=True)[0])


def _relationships(value: Any) -> Iterator[Relationship]:
    if isinstance(value, Relationship):
        yield value
    elif isinstance(value, list | tuple | dict | Path):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _relationships(item)


def _plain(value: Any, ids: Mapping[str, str]) -> Any:
    match value:
        case None | str() | int() | float():
            return value
        case list():
            return [_plain(item, ids) for item in value]
        case dict():
            return {name: _plain(item, ids) for name, item in value.items()}
        case Node():
            return {"_label": min(value.labels, default=None)} | _plain(dict(value), ids)
        case Relationship():
            start, end = (ids.get(node.element_id) for node in value.nodes if node is not None)
            return {"_type": value.type, "_start": start, "_end": end} | _plain(dict(value), ids)
        case Path():
            return _plain({"nodes": list(value.nodes), "relationships": list(value.relationships)}, ids)
        case DateTime():
            return _in_utc(value.to_native())
        case Date():
            return value.to_native()
        case Time() | Duration():
            return value.iso_format()
    return value
