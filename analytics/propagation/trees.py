"""The posts of each article's cascade, as trees."""

import numpy as np
import pyarrow as pa

from analytics.arrays import run_starts
from graphdb.sql import sql
from ingest.derive.forest import Forest

_PLACE_BITS = 32
"""An article's number and a post's place are sorted and searched as one number, with the place in its lower bits."""


def cascade_members(forest: Forest, about: pa.Table, engagements: pa.Table) -> pa.Table:
    """Each `article` with the `place` of each post in its cascade, and the `parent` place in the forest.

    Posts of deleted authors have no stance edge, but are links in the chain all the same.
    """
    openers = _placed(forest, about["article"], about["post"])
    authorless = np.flatnonzero(forest.posts["user"].is_null().to_numpy() & ~forest.is_report).astype(np.int32)
    below = sql(
        "SELECT article, posts.place FROM posts JOIN openers ON root = openers.place",
        posts=pa.table({"place": authorless, "root": forest.root[authorless]}),
        openers=openers,
    )
    engaging = _placed(forest, engagements["article"], engagements["post_id"])
    found = pa.concat_tables([openers, below.cast(openers.schema), engaging])

    articles = found["article"].combine_chunks().dictionary_encode()
    keys = np.sort(_keys(articles, found["place"]))
    keys = keys[run_starts(keys)]
    place = keys.astype(np.int32)
    parent = np.where(forest.root[place] == place, place, forest.parent[place])
    return pa.table({"article": articles.dictionary.take(keys >> _PLACE_BITS), "place": place, "parent": parent})


def cascade_trees(members: pa.Table) -> pa.Table:
    """Members with their `depth`, the posts `below` them (themselves included) and the size of their `tree`.

    A post whose parent lies outside the cascade becomes a root, which is its own `parent`.
    """
    articles, place = members["article"].combine_chunks().dictionary_encode(), members["place"]
    keys, parent_keys = _keys(articles, place), _keys(articles, members["parent"])
    order = np.argsort(keys, kind="stable")
    found = order[np.searchsorted(keys[order], parent_keys).clip(max=len(keys) - 1)]
    parent = np.where(keys[found] == parent_keys, found, np.arange(len(keys)))
    root, depth, below = _tree_figures(parent)
    figures = {"parent": place.take(parent), "depth": depth, "below": below, "tree": below[root]}
    return pa.table({"article": members["article"], "place": place, **figures})


def _placed(forest: Forest, articles: pa.ChunkedArray, posts: pa.ChunkedArray) -> pa.Table:
    """Rows of `article` and `place`, without reports, and without the rows of which either end is unknown."""
    places = forest.place_of(posts)
    kept = np.append(~forest.is_report, False)[places] & articles.is_valid().to_numpy()
    return pa.table({"article": articles, "place": places}).filter(kept)


def _keys(articles: pa.DictionaryArray, places: pa.ChunkedArray) -> np.ndarray:
    return articles.indices.to_numpy().astype(np.int64) << _PLACE_BITS | places.to_numpy()


def _tree_figures(parent: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's root, its depth, and the size of its subtree. A root is its own parent."""
    root, depth = parent, (parent != np.arange(len(parent))).astype(np.int64)
    while (root[root] != root).any():
        root, depth = root[root], depth + depth[root]
    below = np.ones(len(parent), np.int64)
    levels = np.split(np.argsort(depth, kind="stable"), np.cumsum(np.bincount(depth))[:-1])
    for level in reversed(levels[1:]):
        np.add.at(below, parent[level], below[level])
    return root, depth, below
