"""Posts as trees, in arrays."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.arrow import joined
from graphdb.chains import PARENTS, last_of_chain
from graphdb.places import place_among
from graphdb.store import Store

_COLUMNS = ["id", "kind", "user", "created_at", *PARENTS, "stance", "predicted_stance", "predicted_sentiment"]
_WHOLE_GRAPH_SHARE = 0.25
_MAX_LEVELS = 60


class Forest:
    """Posts among which each one's ancestors are present. Places are row numbers in `posts`.

    A root is its own `parent`. The forest is `whole` if it holds every stored post.
    """

    def __init__(self, posts: pa.Table, *, whole: bool) -> None:
        self.posts, self.whole = posts, whole
        self.places = np.arange(len(posts), dtype=np.int32)
        children, parents = _parents(posts)
        found = self.place_of(parents)
        self.parent = self.places.copy()
        self.parent[children] = np.where(found < 0, children, found)
        self.root = last_of_chain(self.parent)
        self.is_repost = posts["repost_of"].is_valid().to_numpy()
        self.is_report = pc.equal(posts["kind"], "report").fill_null(False).to_numpy()
        self.is_stub = posts["kind"].is_null().to_numpy()

    def place_of(self, ids: pa.ChunkedArray) -> np.ndarray:
        """-1 for an id that is not here."""
        return place_among(ids, self.posts["id"])

    def read(self, store: Store, table: str, columns: list[str], by: str) -> pa.Table:
        """The rows of a table in which column `by` holds one of these posts."""
        return store.read(table, columns, None if self.whole else {by: self.posts["id"]})

    @classmethod
    def around(cls, store: Store, ids: pa.ChunkedArray | None) -> "Forest":
        """These posts, all below them and all above those; or every post, where that is cheaper."""
        posts = None if ids is None else relatives(store, ids, _COLUMNS)
        return cls(store.read("posts", _COLUMNS) if posts is None else posts, whole=posts is None)


def _parents(posts: pa.Table) -> tuple[np.ndarray, pa.ChunkedArray]:
    """The places of the posts that have a parent, and its id."""
    taken, places, ids = np.zeros(len(posts), bool), [], []
    for name in PARENTS:
        decides = posts[name].is_valid().to_numpy() & ~taken
        taken |= decides
        places.append(np.flatnonzero(decides))
        ids += posts[name].filter(decides).chunks
    return np.concatenate(places), pa.chunked_array(ids, pa.string())


def relatives(store: Store, ids: pa.ChunkedArray, columns: list[str], *, below: bool = True) -> pa.Table | None:
    """These posts, all `below` them and all above those. The columns must include `id` and the parents.

    None where they are so many, or threads run so deep, that one read of everything beats a read for each level.
    """
    if len(ids) >= _WHOLE_GRAPH_SHARE * store.counts()["posts"]:
        return None
    found = level = store.read("posts", columns, {"id": ids})
    for _ in range(_MAX_LEVELS):
        if below:
            wanted = joined(*(store.read("posts", ["id"], {name: level["id"]})["id"] for name in PARENTS))
        else:
            wanted = _parents(level)[1]
        wanted = wanted.filter(pc.invert(pc.is_in(wanted, found["id"])))
        if len(wanted):
            level = store.read("posts", columns, {"id": wanted.unique()})
            found = pa.concat_tables([found, level])
        elif below:
            level, below = found, False
        else:
            return found
    return None
