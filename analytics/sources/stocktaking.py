"""How much is known of the rated outlets, by which a model is found to be out of date."""

from itertools import product
from typing import Any

import pyarrow as pa

from gnn.hashing import digest_rows
from graphdb.graph import Graph

_LINKS = (*product(("audiences", "citations"), ("source", "target")), ("source_follows", "target"))
_TOLERANCE = 0.1
"""Every load of posts adds a few articles and reactions, which alone would change the model by next to nothing."""


def take_stock(graph: Graph, rated: pa.ChunkedArray) -> dict[str, Any]:
    """The `amounts` of what accumulates about these outlets, and a `digest` of what was supplied about them."""
    articles = graph.select("articles", ["id", "title", "text"], source=rated)
    stances = graph.select("engagements", ["stance"], article=articles["id"])["stance"]
    amounts = {name: len(articles) - articles[name].null_count for name in articles.column_names}
    amounts |= {"reactions": len(stances), "stances": len(stances) - stances.null_count}
    for table, end in _LINKS:
        amounts[f"{table}.{end}"] = len(graph.select(table, [end], **{end: rated}))
    supplied = (
        graph.select("sources", ["id", "name", "description", "wikipedia"], id=rated),
        graph.select("features", ["node", "channel", "vector"], node=rated),
        graph.select("source_items", ["id"], source=rated),
    )
    return {"amounts": amounts, "digest": [int(digest_rows(rows).sum()) for rows in supplied]}


def has_moved(before: dict[str, Any] | None, now: dict[str, Any]) -> bool:
    """Whether what was supplied differs at all, or some amount by more than a tenth."""
    if before is None or before["digest"] != now["digest"]:
        return True
    return any(abs(now["amounts"][name] - amount) > _TOLERANCE * amount for name, amount in before["amounts"].items())
