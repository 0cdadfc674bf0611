"""Scoring on several ranks, each of which pulls just the neighbourhood of its own share of the items."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gnn.ranks.jobs import leading, share_out
from graphdb.store import Store

Tables = dict[str, pa.Table]


def in_shares(scorer: Callable[..., Tables], store: Store, ids: pa.Array, *, whole: bool, **arguments: Any) -> Tables:
    """`scorer(store, ids, whole=whole, **arguments)`, which several ranks run for a share each, and never `whole`."""
    link = leading()
    if link is None or link.size == 1:
        return scorer(store, ids, whole=whole, **arguments)
    name = f"{scorer.__module__}:{scorer.__name__}"
    shares = share_out(_score_share, pa.table({"id": ids}), store=store, scorer=name, arguments=arguments)
    return {table: _joined([share[table] for share in shares]) for table in shares[0]}


def _score_share(store: Store, items: pa.Table, scorer: str, arguments: dict[str, Any]) -> Tables:
    return resolve_name(scorer)(store, items["id"].combine_chunks(), whole=False, **arguments)


def _joined(parts: list[pa.Table]) -> pa.Table:
    """An account or a source that several shares reach is kept once."""
    rows = pa.concat_tables(parts, promote_options="permissive")
    if "id" not in rows.column_names:
        return rows
    return rows.take(pc.index_in(rows["id"].unique(), rows["id"]))
