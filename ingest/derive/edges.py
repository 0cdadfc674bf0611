"""Which posts engage which articles, and with what stance.

A post engages the articles of its thread's root, and its own. A repost stands for what it reposts, in both articles
and stance. A report engages nothing.
"""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.chains import last_of_chain
from graphdb.store import Store
from ingest.cells.column import NO_TEXT
from ingest.derive.forest import Forest

_SAID = ("stance", "stance_origin", "sentiment")


class Edges:
    """The stance edges that follow from a forest and from its `claims.subjects`."""

    def __init__(self, store: Store, forest: Forest, about: pa.Table) -> None:
        self._store, self._forest = store, forest
        self.about = about.sort_by("place").combine_chunks()
        self._owners = self.about["place"].to_numpy()
        self._reposted = last_of_chain(np.where(forest.is_repost, forest.parent, forest.places))
        self.post, self.link = self._engaged()
        """The place of each edge's post, and its row in `about`."""

    def __len__(self) -> int:
        return len(self.post)

    def rows(self, part: slice = slice(None)) -> pa.Table:
        """Some or all edges, with their key and stance: the post's given one, else its `predicted_stance`."""
        posts = self._forest.posts
        post, link = self.post[part], self.link[part]
        said = self._stances(post)
        has_stances = said["stance"].null_count < len(post)
        passes_on = self._forest.is_repost[post] & (self._reposted[post] == self._owners[link])
        shares = pc.and_(said["stance"].is_null(), passes_on & self.about["is_claim"].to_numpy()[link])
        for name, value in (("stance", "share"), ("stance_origin", "given")):
            said[name] = pc.if_else(shares, value, said[name])
        if has_stances and (aside := self._cited_in_passing[link]).any():
            said = {name: pc.if_else(aside, NO_TEXT, column) for name, column in said.items()}
        key = {"user": posts["user"].take(post), "article": self.about["article"].take(link)}
        return pa.table({**key, "key": posts["id"].take(post), **said})

    def _engaged(self) -> tuple[np.ndarray, np.ndarray]:
        forest, reposted = self._forest, self._reposted
        counts = np.bincount(self._owners, minlength=len(forest.places)).astype(np.int32)
        firsts = np.cumsum(counts, dtype=np.int32) - counts
        engages = forest.posts["user"].is_valid().to_numpy() & ~forest.is_report

        def through(owner: np.ndarray, where: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """Pair each post `where` this holds with every row that its `owner` has in `about`."""
            many = counts[owner] * where
            post = np.repeat(forest.places, many)
            offsets = firsts[owner] - (np.cumsum(many, dtype=np.int32) - many)
            return post, offsets[post] + np.arange(len(post), dtype=np.int32)

        # Few posts have articles beside their root's, and only those can reach one article twice.
        by_repost = engages & (reposted != forest.root) & (counts[reposted] > 0)
        by_itself = engages & (reposted != forest.places) & (counts > 0)
        mixed = by_repost | by_itself
        plain = through(forest.root, engages & ~mixed)
        if not mixed.any():
            return plain
        ways = [through(forest.root, mixed), through(reposted, by_repost), through(forest.places, by_itself)]
        post, link = np.concatenate(ways, axis=1)
        article = self.about["article"].take(link).combine_chunks().dictionary_encode().indices.to_numpy()
        _, first = np.unique(post.astype(np.int64) * len(link) + article, return_index=True)
        return np.concatenate([plain[0], post[first]]), np.concatenate([plain[1], link[first]])

    def _stances(self, post: np.ndarray) -> dict[str, pa.ChunkedArray]:
        posts = self._forest.posts
        if all(posts[name].null_count == len(posts) for name in ("stance", "predicted_stance")):
            return dict.fromkeys(_SAID, pa.nulls(len(post), pa.string()))
        speaker = self._speakers[post]
        given = posts["stance"].take(speaker)
        predicted, tone = posts["predicted_stance"], posts["predicted_sentiment"]
        stance = pc.coalesce(given, predicted.take(post), predicted.take(speaker))
        origin = pc.if_else(given.is_valid(), "given", pc.if_else(stance.is_valid(), "predicted", NO_TEXT))
        sentiment = pc.if_else(pc.equal(stance, "support"), pc.coalesce(tone.take(speaker), tone.take(post)), NO_TEXT)
        return dict(zip(_SAID, (stance, origin, sentiment), strict=True))

    @cached_property
    def _speakers(self) -> np.ndarray:
        """For each post, the one whose stance it has."""
        forest = self._forest
        inherits = forest.is_repost & forest.posts["stance"].is_null().to_numpy()
        return last_of_chain(np.where(inherits, forest.parent, forest.places))

    @cached_property
    def _cited_in_passing(self) -> np.ndarray:
        """Which rows of `about` are a response's own links.

        Its stance is towards the thread's story: a denial that cites a fact-check does not deny the fact-check.
        """
        forest, owners, articles = self._forest, self._owners, self.about["article"]
        responds = (forest.parent[owners] != owners) & ~forest.is_repost[owners]
        pages = self._store.read("articles", ["id", "url"], {"id": articles.filter(responds).unique()}).drop_null()
        cited = responds & pc.is_in(articles, pages["id"]).to_numpy()
        ids = forest.posts["id"].take(owners)
        linking = self._store.read("posts", ["id", "urls"], {"id": ids.filter(cited)}).drop_null()
        return cited & pc.is_in(ids, linking["id"]).to_numpy()
