"""Who shared what and when, as arrays sorted by item and time."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.coordination.arrays import ranges, run_starts
from analytics.coordination.lookalikes import similar_hashtags, similar_texts
from analytics.coordination.platform_bots import platform_bots
from graphdb.chains import last_of_chain
from graphdb.errors import InputError
from graphdb.graph import Graph
from graphdb.places import place_among
from graphdb.schema import SHARE_KINDS
from graphdb.sql import sql

log = logging.getLogger("newsgraph")

LONGEST_WINDOW = _DAY = 86_400

_POST_COLUMNS = ["id", "kind", "user", "created_at", "text", "urls", "hashtags", "objects", "repost_of"]
_UNSEEN_SHARES = 1_000
"""Added to each kind's total: a small file is a sample of a platform, whose other accounts were active too."""
_MOST_AT_MIDNIGHT = 0.25
_SHOWN_CHARACTERS = 200


@dataclass(frozen=True)
class _Kind:
    """The shares of one kind: the row of each among the acts, its item from 0, and what the item is called."""

    act: np.ndarray
    item: np.ndarray
    names: pa.Array


class Shares:
    """A post yields one share for each thing in it. Accounts are places in the sorted `ids`; times are seconds."""

    def __init__(self, graph: Graph, kinds: Sequence[str] = SHARE_KINDS) -> None:
        posts = graph.select("posts", _POST_COLUMNS)
        links = _links(graph, posts)
        self._acts = pa.concat_tables(
            [posts.select(["id", "user", "created_at"]), links.select(["id", "user", "created_at"])]
        )
        self.ids, account = _accounts(self._acts["user"], graph.select("users", ["id", "handle"]))
        seconds = self._acts["created_at"].cast(pa.int64()).fill_null(0).to_numpy() // 1_000_000
        dated = self._acts["created_at"].is_valid().to_numpy()
        dated = dated & ~_bare_dates(seconds, dated)
        usable = dated & (account >= 0)
        self._kinds = _by_kind(posts, links, usable, seconds, kinds)
        self._kinds[0], originals = _traced(posts, self._kinds[0])

        counts = [np.bincount(account[kind.act], minlength=len(self.ids)) for kind in self._kinds]
        self.activity = np.array([count / (count.sum() + _UNSEEN_SHARES) for count in counts])
        """[kinds, accounts]: the chance that a share of that kind is this account's."""
        total = np.sum(counts, axis=0)
        self.prominence = (total / max(total.sum(), 1) + 1 / max(int(np.count_nonzero(total)), 1)) / 2
        """Each account's part of the allowance for false discoveries: half is equal, half goes by activity."""

        widths = [int(kind.item.max(initial=-1)) + 1 for kind in self._kinds]
        item = np.concatenate([k.item + first for k, first in zip(self._kinds, np.cumsum([0, *widths]), strict=False)])
        act = np.concatenate([kind.act for kind in self._kinds])
        repeated = np.flatnonzero(np.bincount(item)[item] > 1)
        self.origin = int(seconds[usable].min()) if usable.any() else 0
        time = seconds[act[repeated]] - self.origin
        self._stride = int(time.max(initial=0)) + 2 * LONGEST_WINDOW
        key = item[repeated] * self._stride + time
        order = np.argsort(key)
        self._row = repeated[order]
        self._act = act[self._row]
        self.key, self.time, self.account = key[order], time[order], account[self._act]
        """`key` differs by seconds within an item, and by more than any window between items."""
        self.kind = np.searchsorted(np.cumsum(widths), item[self._row], "right")

        first = run_starts(item[self._row])
        self.item = np.cumsum(first) - 1
        self.item_bounds = np.append(np.flatnonzero(first), len(first))
        original = np.full(sum(widths), -1)
        original[: widths[0]] = originals[: widths[0]]
        original = original[item[self._row[first]]]
        self.seen_born = (original >= 0) & dated[original]
        """For each item, whether it is a reposted post whose own time is known."""
        self.born = np.minimum(np.where(self.seen_born, seconds[original] - self.origin, np.inf), self.time[first])
        """That time, or else that of its first share."""

    def __len__(self) -> int:
        return len(self.key)

    @cached_property
    def by_account(self) -> np.ndarray:
        """Sorted numbers of the form account * len(self) + place."""
        return np.sort(self.account * len(self) + np.arange(len(self)))

    def of(self, accounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places of these accounts' shares, and beside each the place of its account among them."""
        found, owners = ranges(*np.searchsorted(self.by_account, np.stack([accounts, accounts + 1]) * len(self)))
        return self.by_account[found] % len(self), owners

    def between(self, earliest: np.ndarray, latest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The range of places whose keys lie between these, both included."""
        return np.searchsorted(self.key, earliest), np.searchsorted(self.key, latest, "right")

    def posts(self) -> np.ndarray:
        """For each share, a number that all shares of one post have in common."""
        numbers = self._acts["id"].take(self._act).combine_chunks().dictionary_encode().indices.fill_null(-1).to_numpy()
        return np.where(numbers < 0, -1 - self._act, numbers)

    def describe(self, places: np.ndarray) -> pa.Table:
        """These shares as `user`, `kind`, `item`, `post_id` and `created_at`."""
        acts = self._acts.take(self._act[places])
        names = pa.chunked_array([kind.names for kind in self._kinds]).take(self._row[places])
        shown = pc.utf8_slice_codeunits(names, 0, _SHOWN_CHARACTERS)
        kinds = pa.array(SHARE_KINDS).take(self.kind[places])
        return pa.table(
            {
                "user": acts["user"],
                "kind": kinds,
                "item": pc.if_else(pc.equal(kinds, "text"), shown, names),
                "post_id": acts["id"],
                "created_at": acts["created_at"],
            }
        )


def check_window(seconds: int) -> int:
    if not 1 <= seconds <= LONGEST_WINDOW:
        raise InputError(f"The window must be from 1 to {LONGEST_WINDOW:,} seconds.")
    return int(seconds)


def _bare_dates(seconds: np.ndarray, dated: np.ndarray) -> np.ndarray:
    """Times at midnight, where there are too many to be real. All of such a day would seem simultaneous."""
    midnight = dated & (seconds % _DAY == 0)
    if midnight.sum() <= _MOST_AT_MIDNIGHT * dated.sum():
        return np.zeros_like(dated)
    log.warning("Posts that have a date but no time of day are left out of the search for coordination.")
    return midnight


def _accounts(authors: pa.ChunkedArray, users: pa.Table) -> tuple[pa.Array, np.ndarray]:
    """The sorted ids, and each author's place among them; -1 for nobody and for a platform's bot."""
    ids = users["id"].filter(pc.invert(pc.is_in(users["id"], platform_bots(users)))).combine_chunks().sort()
    return ids, place_among(authors, pa.chunked_array([ids])).astype(np.int64)


def _links(graph: Graph, posts: pa.Table) -> pa.Table:
    """Links by their canonical address where they have one, and loaded stance edges that stand for no post."""
    posts = posts.select(["id", "kind", "user", "created_at", "urls"]).filter(posts["urls"].is_valid())
    edges = graph.pull("engagements", origin=["given"])
    return sql(
        """WITH linking AS (FROM posts WHERE kind NOT IN ('repost', 'report')),
                pages AS (SELECT post AS id, url AS link FROM about JOIN articles ON article = id WHERE url IS NOT NULL)
           SELECT id, "user", created_at, unnest(CASE WHEN link IS NULL THEN urls ELSE [link] END) AS link
           FROM linking LEFT JOIN pages USING (id)
           UNION ALL
           SELECT post_id, "user", created_at, coalesce(url, id) FROM edges JOIN articles ON article = id
           WHERE post_id IS NULL OR post_id NOT IN (SELECT id FROM linking)""",
        posts=posts,
        about=graph.select("about", ["post", "article"]),
        articles=graph.select("articles", ["id", "url"]),
        edges=edges,
    )


def _by_kind(
    posts: pa.Table, links: pa.Table, usable: np.ndarray, seconds: np.ndarray, wanted: Sequence[str]
) -> list[_Kind]:
    """In the order of `SHARE_KINDS`. The acts are the posts, then the links. A repost's content is not its own."""
    is_post = np.arange(len(usable)) < len(posts)
    own = pc.invert(pc.is_in(posts["kind"], pa.array(["repost", "report"]))).to_numpy()

    def cells(kind: str, column: str, among: np.ndarray | bool = True) -> tuple[np.ndarray, pa.Array]:
        chosen = usable[is_post] & among & posts[column].is_valid().to_numpy() & (kind in wanted)
        return np.flatnonzero(chosen), posts[column].filter(chosen).combine_chunks()

    def exact(acts: np.ndarray, names: pa.Array) -> _Kind:
        return _Kind(acts, names.dictionary_encode().indices.to_numpy().astype(np.int64), names)

    def alike(acts: np.ndarray, sets: np.ndarray, names: pa.Array) -> _Kind:
        return _Kind(acts[sets >= 0], sets[sets >= 0], names.filter(sets >= 0))

    linking = np.flatnonzero(usable & ~is_post & ("link" in wanted))
    writing, texts = cells("text", "text", own)
    tagging, tags = cells("hashtags", "hashtags", own)
    holding, objects = cells("object", "objects")
    return [
        exact(*cells("repost", "repost_of")),
        exact(linking, links["link"].take(linking - len(posts)).combine_chunks()),
        alike(writing, similar_texts(texts, seconds[writing]), texts),
        alike(tagging, similar_hashtags(tags, seconds[tagging]), pc.binary_join(tags, " ")),
        exact(holding[pc.list_parent_indices(objects).to_numpy()], pc.list_flatten(objects)),
    ]


def _traced(posts: pa.Table, reposts: _Kind) -> tuple[_Kind, np.ndarray]:
    """The reposts with each chain traced to its start, and for each item the row of the post that it is."""
    items = np.arange(reposts.item.max(initial=-1) + 1)
    one_each = np.zeros_like(items)
    one_each[reposts.item] = np.arange(len(reposts.item))
    rows = place_among(reposts.names.take(one_each), posts["id"])
    reposted = np.full(len(posts) + 1, -1)
    reposted[reposts.act] = reposts.item
    item = last_of_chain(np.where(reposted[rows] < 0, items, reposted[rows]))[reposts.item]
    return _Kind(reposts.act, item, reposts.names.take(one_each[item])), rows
