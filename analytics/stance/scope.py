"""The posts that a labelling has to look at, read once with all that their stances follow from."""

from dataclasses import dataclass
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from gnn.stance.conversation import Conversations, openers_of
from graphdb.arrow import joined
from graphdb.chains import PARENTS
from graphdb.graph import Graph
from graphdb.places import in_one_piece
from graphdb.store import Store
from ingest.derive.claims import claim_ids
from ingest.derive.forest import relatives
from ingest.derive.threads import loaded_edges

_GIVEN = ["id", "kind", "user", "text", "created_at", *PARENTS]
_COLUMNS = [*_GIVEN, "stance", "predicted_stance", "predicted_sentiment", "stance_basis", "stance_run"]


@dataclass(frozen=True)
class Scope:
    """`posts` are the rows of `graph["posts"]` with their stances. Those past the first `size` are only a setting."""

    graph: Graph
    posts: pa.Table
    size: int
    whole: bool

    @classmethod
    def everything(cls, store: Store) -> Self:
        posts = store.read("posts", _COLUMNS)
        # Joined here, so that the texts are held only once.
        posts = posts.set_column(_COLUMNS.index("text"), "text", in_one_piece(posts["text"]))
        return cls._of(store, posts, len(posts), whole=True)

    @classmethod
    def around(cls, store: Store, ids: pa.ChunkedArray) -> Self:
        """These posts and those whose stance may follow from theirs; or everything, where that is cheaper."""
        claims = joined(ids, claim_ids(ids))
        naming = store.read("engagements", ["post_id", "origin"], {"article": claims}).drop_null()
        naming = naming.filter(pc.equal(naming["origin"], "given"))["post_id"]
        ids = joined(ids, naming, store.read("about", ["post"], {"article": claims})["post"])
        if (posts := relatives(store, ids, _COLUMNS)) is None:
            return cls.everything(store)
        openers = pa.chunked_array([], pa.string())
        if posts["kind"].null_count:
            openers = openers_of(_links(store, posts["id"])["article"])
        if (setting := relatives(store, openers, _COLUMNS, below=False)) is None:
            return cls.everything(store)
        setting = setting.filter(pc.invert(pc.is_in(setting["id"], posts["id"])))
        return cls._of(store, pa.concat_tables([posts, setting]), len(posts), whole=False)

    @classmethod
    def _of(cls, store: Store, posts: pa.Table, size: int, *, whole: bool) -> Self:
        links = _links(store, None if whole else posts["id"])
        articles = store.read("articles", ["id", "title", "text", "event"], None if whole else {"id": links["article"]})
        graph = Graph(store).replace(posts=posts.select(_GIVEN))
        Conversations(graph["posts"], links, articles).stand_for(graph)
        return cls(graph, posts, size, whole)


def _links(store: Store, posts: pa.ChunkedArray | None) -> pa.Table:
    loaded = loaded_edges(store, posts).select(["post_id", "article"]).rename_columns(["post", "article"])
    return pa.concat_tables([store.read("about", where=None if posts is None else {"post": posts}), loaded])
