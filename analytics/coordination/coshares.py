"""Raw counts of shares that coincide, with no allowance for chance."""

import pyarrow as pa

from analytics.arrays import ranges
from analytics.coordination.shares import Shares, check_window
from graphdb.errors import InputError
from graphdb.graph import Graph
from graphdb.schema import SHARE_KINDS
from graphdb.sql import sql
from graphdb.store import Store

MOST_COINCIDENCES = 50_000_000


def count_coshares(store: Store, *, kind: str | None = None, window: int = 60, min_weight: int = 2) -> pa.Table:
    """For each `user` and `target`, the `weight`: how many of the user's posts the target matched within the window."""
    if kind not in (None, *SHARE_KINDS):
        raise InputError(f"There is no kind '{kind}'. Choose from {', '.join(SHARE_KINDS)}.")
    window = check_window(window)
    shares = Shares(Graph(store), [kind] if kind else SHARE_KINDS)
    starts, stops = shares.between(shares.key - window, shares.key + window)
    if (total := (stops - starts - 1).sum()) > MOST_COINCIDENCES:
        raise InputError(
            f"{total:,} shares coincide, and at most {MOST_COINCIDENCES:,} can be counted. "
            "Shorten --window, or use `clusters`, which has no such limit."
        )
    partner, own = ranges(starts, stops)
    differ = shares.account[own] != shares.account[partner]
    own, partner = own[differ], partner[differ]
    counted = sql(
        """SELECT one, other, count(DISTINCT post) AS weight FROM matches GROUP BY ALL HAVING weight >= $least
           ORDER BY weight DESC, one, other""",
        {"least": min_weight},
        matches=pa.table({"one": shares.account[own], "other": shares.account[partner], "post": shares.posts()[own]}),
    )
    user, target = shares.ids.take(counted["one"]), shares.ids.take(counted["other"])
    return pa.table({"user": user, "target": target, "weight": counted["weight"]})
