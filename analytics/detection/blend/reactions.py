"""A graph's engagements, replies and profiles, laid out so that any articles' can be taken without a scan."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from analytics.detection.blend.audience import Audience
from graphdb.graph import Graph


class Reactions:
    """An engagement's `reply` is a place in `replies`, and its `user` one in `descriptions`."""

    def __init__(self, graph: Graph, audience: Audience) -> None:
        engagements, (articles, users) = graph["engagements"], audience.ends
        replies = graph.select("posts", ["id", "text"], kind=["reply", "quote"]).filter(pc.field("text") != "")
        self.replies = pc.utf8_slice_codeunits(replies["text"], 0, 500).cast(pa.large_string()).combine_chunks()
        reply = pc.index_in(engagements["post_id"], replies["id"])
        columns = {name: engagements[name].dictionary_encode() for name in ("stance", "sentiment")}
        columns |= {name: engagements[name] for name in ("created_at", "delay")}
        self._engagements = pa.table(columns | {"user": users, "reply": reply}).combine_chunks()
        places = np.arange(len(users), dtype=np.int32)
        shape = (len(graph["articles"]), len(users))
        self._of_article = sparse.csr_array((np.ones(len(users), bool), (articles, places)), shape)

        profiles = graph["users"].take(pc.index_in(audience.user_ids, graph["users"]["id"])).combine_chunks()
        self.descriptions = profiles["description"]
        self._profiles = {name: profiles[name] for name in ("followers", "verified")} | {
            "described": pc.not_equal(self.descriptions, ""),
            "opened_at": profiles["created_at"],
            "activity": pa.array(np.log(audience.activity)),
        }

    def to(self, rows: np.ndarray) -> pa.Table:
        """The engagements with these articles, each with its account's profile. `article` is a place in `rows`."""
        found = self._of_article[rows].tocoo()
        engaged = self._engagements.take(found.col).append_column("article", pa.array(found.row))
        for name, values in self._profiles.items():
            engaged = engaged.append_column(name, values.take(engaged["user"]))
        return engaged
