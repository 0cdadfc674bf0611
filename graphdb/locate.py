"""From the user's `--db` to a store."""

import os
from pathlib import Path

from graphdb.store import Store

DEFAULT_FOLDER = "newsgraph-data"


def open_store(db: str | Path | None = None, *, username: str | None = None, password: str | None = None) -> Store:
    """Open a folder or a Neo4j address; by default `NEWSGRAPH_DB`, else `./newsgraph-data`."""
    location = str(db or os.environ.get("NEWSGRAPH_DB") or DEFAULT_FOLDER)
    if "://" in location:
        from graphdb.neo4j.address import Address
        from graphdb.neo4j.store import Neo4jStore

        return Neo4jStore(Address.parse(location, username, password))
    from graphdb.embedded.store import EmbeddedStore

    return EmbeddedStore(Path(location).expanduser())
