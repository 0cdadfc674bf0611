"""A `follows` row names an account or an outlet; which of them may become clear only later."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.schema import TABLES, USERS
from graphdb.sql import sql
from graphdb.store import Store


def targets_sources(store: Store, targets: pa.ChunkedArray) -> np.ndarray:
    """Which targets are the id of a source and of no account."""
    sources = store.read("sources", ["id"], {"id": targets.unique()})["id"]
    users = store.read("users", ["id"], {"id": sources})["id"]
    return pc.and_not(pc.is_in(targets, sources), pc.is_in(targets, users)).to_numpy()


def settle_follows(store: Store, sources: pa.ChunkedArray) -> None:
    """Turn each account that is only ever followed, and has the id of one of these sources, into that source."""
    users = store.read("users", USERS.names("given", "label"), {"id": sources.unique()})
    for name in users.column_names[1:]:
        users = users.filter(users[name].is_null())
    stubs = users.select(["id"])
    for table in (table for table in TABLES.values() if "user" in table.names() and not table.computed):
        active = store.read(table.name, ["user"], {"user": stubs["id"]})
        stubs = sql("FROM stubs ANTI JOIN active ON id = active.user", stubs=stubs, active=active)
    follows = store.read("follows", where={"target": stubs["id"]})
    if len(follows):
        store.upsert("source_follows", follows)
        store.delete("users", {"id": follows["target"].unique()})
