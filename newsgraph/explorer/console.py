"""Cypher from the browser, under hard limits."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa

from analytics.views.catalog import ID_COLUMNS
from graphdb.errors import InputError
from graphdb.queries import find_query
from newsgraph.records import Records, plain
from newsgraph.workspace import Workspace

TIMEOUT_SECONDS = 20
SHOWN_ROWS = 500
MAX_ROWS = 100_000
DRAWN_NODES = 300

_LISTS = {column: name for name, column in ID_COLUMNS.items()} | {"other": "accounts"}


def run(workspace: Workspace, text: str, parameters: Mapping[str, Any], max_rows: int) -> tuple[pa.Table, bool]:
    """The first rows, and whether there were more. It does not wait for a command that is writing."""
    rows = workspace.store.cypher(text, parameters, timeout=TIMEOUT_SECONDS, max_rows=max_rows + 1, fresh=False)
    return rows[:max_rows], len(rows) > max_rows


def parse_parameters(text: str) -> dict[str, Any]:
    try:
        parameters = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError):
        parameters = None
    if not isinstance(parameters, dict):
        raise InputError('Write the parameters as one JSON object, such as {"limit": 20}.')
    return parameters


def named_example(workspace: Workspace, name: str, given: Mapping[str, str]) -> tuple[str, dict[str, Any]]:
    """A named query's text and parameters. An id that is not given is that of a node at the top of its list."""
    query, tables = find_query(name), workspace.overview().to_dict()["tables"]
    examples = {}
    for wanted in (parameter.name for parameter in query.parameters if parameter.name in _LISTS):
        ids = [next(iter(row.values())) for row in tables[_LISTS[wanted]]] or [""]
        examples[wanted] = ids[-1 if wanted == "other" else 0]
    return query.text_for(workspace.store), query.bind(examples | dict(given))


def readable(rows: pa.Table) -> Records:
    """Rows without the empty properties that nodes of one label get from those of another."""

    def strip(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: strip(item) for name, item in value.items() if item is not None and name != "embedding"}
        return [strip(item) for item in value] if isinstance(value, list) else value

    return [{name: strip(plain(value)) for name, value in row.items()} for row in rows.to_pylist()]


def as_network(rows: Records) -> dict[str, Records]:
    """The nodes and relationships in a result, for drawing. An edge is drawn where both its ends were returned."""
    elements = list(_elements(rows))
    nodes = {element["id"]: element for element in elements if "_label" in element and "id" in element}
    shown = [
        {"id": id, "class": node["_label"], "name": node.get("title") or node.get("handle") or id}
        for id, node in list(nodes.items())[:DRAWN_NODES]
    ]
    ids = {node["id"] for node in shown}
    edges = {(e["_start"], e["_end"], e["_type"]) for e in elements if {"_type", "_start", "_end"} <= e.keys()}
    links = [{"source": start, "target": end, "name": name} for start, end, name in edges if {start, end} <= ids]
    return {"nodes": shown, "links": links}


def _elements(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and ("_label" in value or "_type" in value):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _elements(item)
