"""Analysts know accounts by their handles, and the graph by their ids."""

from graphdb.sql import sql
from graphdb.store import Store


def accounts_named(store: Store, handle: str) -> list[str]:
    """The ids of the accounts with this handle, in any case and with or without its @."""
    return sql(
        "SELECT id FROM users WHERE lower(ltrim(handle, '@')) = lower(ltrim($handle, '@')) ORDER BY id",
        {"handle": handle},
        users=store.read("users", ["id", "handle"]),
    )["id"].to_pylist()
