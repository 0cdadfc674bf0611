"""What each act shares: a reposted post, a link, a text, a set of hashtags or an object."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.coordination.acts import Acts
from analytics.coordination.lookalikes import similar_hashtags, similar_texts
from graphdb.chains import last_of_chain
from graphdb.places import place_among


@dataclass(frozen=True)
class Items:
    """The shares of one kind: the row of each among the acts, its item's number from 0, and what that is called."""

    act: np.ndarray
    item: np.ndarray
    names: pa.Array

    @property
    def count(self) -> int:
        """One more than the highest number."""
        return int(self.item.max(initial=-1)) + 1


def find_items(acts: Acts, wanted: Sequence[str]) -> tuple[list[Items], np.ndarray]:
    """The shares of each of `SHARE_KINDS`, and for each reposted item the row of the post that it is, or -1.

    A kind that is not `wanted` has none.
    """
    posts = acts.posts
    usable_posts, usable_links = np.split(acts.usable, [len(posts)])
    # A repost's words are not its own.
    own = pc.invert(pc.is_in(posts["kind"], pa.array(["repost", "report"]))).to_numpy()

    def cells(kind: str, column: str, among: np.ndarray | bool = True) -> tuple[np.ndarray, pa.Array]:
        chosen = usable_posts & among & posts[column].is_valid().to_numpy() & (kind in wanted)
        return np.flatnonzero(chosen), posts[column].filter(chosen).combine_chunks()

    reposts, originals = _traced(posts, _exact(*cells("repost", "repost_of")))
    linking = np.flatnonzero(usable_links & ("link" in wanted))
    writing, texts = cells("text", "text", own)
    tagging, tags = cells("hashtags", "hashtags", own)
    holding, objects = cells("object", "objects")
    kinds = [
        reposts,
        _exact(len(posts) + linking, acts.links["link"].take(linking).combine_chunks()),
        _alike(writing, similar_texts(texts, acts.seconds[writing]), texts),
        _alike(tagging, similar_hashtags(tags, acts.seconds[tagging]), pc.binary_join(tags, " ")),
        _exact(holding[pc.list_parent_indices(objects).to_numpy()], pc.list_flatten(objects)),
    ]
    return kinds, originals[: reposts.count]


def _exact(acts: np.ndarray, names: pa.Array) -> Items:
    return Items(acts, names.dictionary_encode().indices.to_numpy().astype(np.int64), names)


def _alike(acts: np.ndarray, sets: np.ndarray, names: pa.Array) -> Items:
    return Items(acts[sets >= 0], sets[sets >= 0], names.filter(sets >= 0))


def _traced(posts: pa.Table, reposts: Items) -> tuple[Items, np.ndarray]:
    """The reposts with each chain traced to its start, and for each item the row of the post that it is."""
    one_share_of = np.zeros(reposts.count, np.int64)
    one_share_of[reposts.item] = np.arange(len(reposts.item))
    item_names = reposts.names.take(one_share_of)
    item_rows = place_among(item_names, posts["id"])
    # The extra last entry answers for row -1.
    reposted_by_row = np.full(len(posts) + 1, -1)
    reposted_by_row[reposts.act] = reposts.item
    step_up = np.where(reposted_by_row[item_rows] < 0, np.arange(reposts.count), reposted_by_row[item_rows])
    item = last_of_chain(step_up)[reposts.item]
    return Items(reposts.act, item, item_names.take(item)), item_rows
