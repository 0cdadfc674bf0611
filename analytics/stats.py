"""What the graph holds."""

import logging
from typing import Any

from graphdb.schema import FILES, TABLES
from graphdb.store import Store

log = logging.getLogger("newsgraph")

_ALWAYS_SHOWN = ("articles", "sources", "users", "posts", "engagements")


def describe(store: Store) -> list[dict[str, Any]]:
    """A `name`, the name in `cypher` and a `count` for each table in use, then each unfinished write."""
    with store.reading():
        counts, unfinished = store.counts(), store.state().unfinished
    rows: list[dict[str, Any]] = [
        {"name": name, "cypher": table.label or table.relationship, "count": counts[name]}
        for name, table in TABLES.items()
        if name in _ALWAYS_SHOWN or (counts[name] and table is not FILES)
    ]
    for description in unfinished:
        log.warning("Unfinished: %s. Unless it is still running, run the same command again.", description)
        rows.append({"name": f"unfinished: {description}", "cypher": None, "count": 1})
    return rows
