"""Just the rows on which some articles' scores depend."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.detection.blend.audience import Audience
from graphdb.arrow import joined
from graphdb.graph import Graph, Neighbourhood
from graphdb.schema import TABLES
from graphdb.sql import quoted, sql


class Nearby(Neighbourhood):
    """The part of a graph that the views of these articles read, beside the part that FANG reads."""

    def __init__(self, whole: Graph, ids: pa.Array, for_fang: Graph) -> None:
        tables = _pull_audience(whole, ids)
        asked = tables["articles"].filter(pc.is_in(tables["articles"]["id"], ids))
        of_events = whole.pull("articles", event=asked["event"])
        engaged = whole.pull("engagements", article=pa.concat_tables([asked, of_events])["id"])
        cited, citing = (whole.pull("citations", **{end: asked["source"]}) for end in ("source", "target"))
        tables = {
            "articles": _union("articles", tables["articles"], of_events),
            "engagements": _union("engagements", tables["engagements"], engaged),
            "citations": _union("citations", cited, citing),
            "posts": whole.pull("posts", id=engaged["post_id"]),
            "users": whole.pull("users", id=engaged.filter(pc.is_in(engaged["article"], ids))["user"]),
        }
        super().__init__(whole, tables)
        self.for_fang = for_fang


def _pull_audience(graph: Graph, ids: pa.Array) -> dict[str, pa.Table]:
    """The `articles` and `engagements` on which a two-step walk from these stories depends."""

    def around(stories: pa.Array | pa.ChunkedArray) -> dict[str, pa.Table]:
        users = pc.unique(graph.pull("engagements", article=stories)["user"])
        engagements = graph.pull("engagements", user=users)
        articles = graph.pull("articles", id=joined(ids, engagements["article"]).unique())
        return {"articles": articles, "engagements": engagements}

    first = around(ids)
    known = first["articles"]["id"]
    near = Audience(graph.replace(**first)).ties(np.flatnonzero(pc.is_in(known, ids))).indices
    return around(joined(ids, known.take(np.unique(near)))) if len(near) else first


def _union(table: str, first: pa.Table, second: pa.Table) -> pa.Table:
    """By key, since another command may have changed a row between the two pulls."""
    query = f"FROM one UNION ALL FROM other ANTI JOIN one USING ({quoted(TABLES[table].key)})"
    return sql(query, one=first, other=second).cast(first.schema)
