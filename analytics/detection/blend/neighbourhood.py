"""Just the rows on which some articles' scores depend."""

import pyarrow as pa
import pyarrow.compute as pc

from analytics.detection.blend.audience import pull_audience
from graphdb.graph import Graph
from graphdb.sql import sql


class Nearby(Graph):
    """The part of a graph that the views of these articles read, beside the part that FANG reads."""

    def __init__(self, whole: Graph, ids: pa.Array, for_fang: Graph) -> None:
        tables = pull_audience(whole, ids)
        asked = tables["articles"].filter(pc.is_in(tables["articles"]["id"], ids))
        of_events = whole.pull("articles", event=asked["event"])
        engaged = whole.pull("engagements", article=pa.concat_tables([asked, of_events])["id"])
        cited, citing = (whole.pull("citations", **{end: asked["source"]}) for end in ("source", "target"))
        tables = {
            "articles": _union(tables["articles"], of_events),
            "engagements": _union(tables["engagements"], engaged),
            "citations": _union(cited, citing),
            "posts": whole.pull("posts", id=engaged["post_id"]),
            "users": whole.pull("users", id=engaged.filter(pc.is_in(engaged["article"], ids))["user"]),
        }
        super().__init__(whole._store, whole.replace(**tables).__getitem__)
        self.for_fang = for_fang


def _union(first: pa.Table, second: pa.Table) -> pa.Table:
    return sql("FROM one UNION FROM other", one=first, other=second).cast(first.schema)
