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
        own = tables["engagements"].filter(pc.is_in(tables["engagements"]["article"], ids))
        sources = tables["articles"].filter(pc.is_in(tables["articles"]["id"], ids))["source"]
        cited, citing = whole.pull("citations", source=sources), whole.pull("citations", target=sources)
        tables |= {
            "posts": whole.pull("posts", id=own["post_id"]),
            "users": whole.pull("users", id=own["user"]),
            "citations": sql("FROM cited UNION FROM citing", cited=cited, citing=citing),
        }
        super().__init__(whole._store, whole.replace(**tables).__getitem__)
        self.for_fang = for_fang
