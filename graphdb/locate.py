"""From the user's `--db` to a store."""

import os
import sys
from importlib import import_module
from pathlib import Path

from graphdb.store import Store

DEFAULT_FOLDER = "newsgraph-data"


def open_store(db: str | Path | None = None, *, username: str | None = None, password: str | None = None) -> Store:
    """Open a folder or a Neo4j address; by default `NEWSGRAPH_DB`, else `./newsgraph-data`."""
    location = _location(db)
    if _is_server(location):
        from graphdb.neo4j.address import Address
        from graphdb.neo4j.store import Neo4jStore

        return Neo4jStore(Address.parse(location, username, password))
    from graphdb.embedded.store import EmbeddedStore

    return EmbeddedStore(Path(location).expanduser())


def import_lean_driver(db: str | None) -> None:
    """Import Neo4j's driver, if `db` needs it, without the support for DataFrames that is most of its import time.

    The driver then refuses NumPy and pandas values for the rest of the process, so only a command calls this.
    """
    if _is_server(_location(db)):
        hidden = [name for name in ("numpy", "pandas", "pyarrow") if name not in sys.modules]
        sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
        try:
            import_module("neo4j")
        finally:
            for name in hidden:
                del sys.modules[name]


def _location(db: str | Path | None) -> str:
    return str(db or os.environ.get("NEWSGRAPH_DB") or DEFAULT_FOLDER)


def _is_server(location: str) -> bool:
    # A `Path` made from an address has lost one of its slashes.
    return "://" in location or location.lower().startswith(("bolt:", "neo4j:"))
