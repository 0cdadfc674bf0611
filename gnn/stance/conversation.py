"""Each post in its setting: the story that its thread is about, and the post that it answers."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnn.labels import existing_rows
from graphdb.chains import PARENTS, last_of_chain
from graphdb.graph import Graph
from graphdb.places import in_one_piece, place_among
from graphdb.sql import sql

CLASSES = ("support", "deny", "query", "comment")
"""What a model tells apart. `share` follows from a rule."""

_CHARACTERS_READ = 1_500
_built: WeakKeyDictionary[Graph, "Conversations"] = WeakKeyDictionary()


class Conversations:
    """Posts as trees. Arrays have a cell for each row of `posts`, and point at such rows."""

    def __init__(self, posts: pa.Table, links: pa.Table, articles: pa.Table) -> None:
        """`links` has each `post` with an `article` that it is about."""
        self.posts = posts
        own = np.arange(len(posts), dtype=np.int32)
        above = place_among(pc.coalesce(*(posts[name] for name in PARENTS)), posts["id"])
        above = np.where(above < 0, own, above)
        self.root = last_of_chain(above)
        self._text = in_one_piece(posts["text"])
        self._author = in_one_piece(posts["user"])
        self._quotes = posts["quote_of"].is_valid().to_numpy()
        self.is_repost = self._reposts()
        self.speaker = last_of_chain(np.where(self.is_repost, above, own))
        """The post whose words a repost passes on; for any other, itself."""
        self.parent = self.speaker[above]
        self.stories = _stories(posts, links, articles)
        own_story = place_among(posts["id"], self.stories["post"])
        self._adopt_orphans(own_story)
        self.story = np.where(own_story[self.root] < 0, own_story, own_story[self.root])
        """A row of `stories`, or -1."""

    @classmethod
    def of(cls, graph: Graph) -> "Conversations":
        """Built once for each graph."""
        if graph not in _built:
            loaded = graph.pull("engagements", origin=["given"]).select(["post_id", "article"]).drop_null()
            links = pa.concat_tables([graph["about"], loaded.rename_columns(["post", "article"])])
            cls(graph["posts"], links, graph["articles"]).stand_for(graph)
        return _built[graph]

    def stand_for(self, graph: Graph) -> None:
        """Become what `of` gives for that graph."""
        _built[graph] = self

    @cached_property
    def text(self) -> pa.Array:
        """As much of each post as a model reads."""
        return self._texts(np.arange(len(self.posts)))

    def _texts(self, rows: np.ndarray) -> pa.Array:
        return pc.utf8_slice_codeunits(self._text.take(rows), 0, _CHARACTERS_READ).cast(pa.string()).fill_null("")

    def rows(self, ids: pa.Array | pa.ChunkedArray) -> np.ndarray:
        return existing_rows(ids, self.posts, "post")

    def _reposts(self) -> np.ndarray:
        """A quote that adds nothing but links counts as a repost too."""
        is_repost = self.posts["repost_of"].is_valid().to_numpy().copy()
        quotes = np.flatnonzero(self._quotes & self.posts["reply_to"].is_null().to_numpy())
        wordless = pc.match_substring_regex(self._texts(quotes), r"^(\s|https?://\S+)*$")
        is_repost[quotes] |= wordless.to_numpy(zero_copy_only=False)
        return is_repost

    def _adopt_orphans(self, own_story: np.ndarray) -> None:
        """A post whose parent was not loaded still belongs to the thread of the claim that it is said to be about."""
        orphans = np.flatnonzero(self.posts["kind"].is_null().to_numpy()[self.root] & (own_story >= 0))
        opener = place_among(openers_of(self.stories["article"].take(own_story[orphans])), self.posts["id"])
        self.root[orphans[opener >= 0]] = self.root[opener[opener >= 0]]

    def of_story(self, column: str, rows: np.ndarray) -> pa.ChunkedArray:
        """A column of `stories` for each of these posts, empty where a post has no story."""
        return self.stories[column].take(pa.array(self.story[rows], mask=self.story[rows] < 0))

    def exchanges(self, rows: np.ndarray) -> pa.Table:
        """All that a model may read to judge these posts; nothing in it depends on a later post.

        The `story` is its headline or, without one, the thread's first post, which then `opens` the story.
        `parent` is empty where it would be the story. `direct` marks the first post and the answers to it, and
        `by_opener` the later posts of its author.
        `passes_on` marks a post that brings the story along, by linking to it or by quoting its first post.
        """
        root, parent = self.root[rows], self.parent[rows]
        headline = self.of_story("headline", rows)
        users = self._author
        is_root = root == rows
        untitled = headline.is_null().to_numpy()
        links = is_root & ~self.of_story("is_claim", rows).fill_null(True).to_numpy()
        quotes = (parent == root) & self._quotes[rows]
        text, first, above = map(self._texts, (rows, root, parent))
        same_author = pc.equal(users.take(rows), users.take(root)).fill_null(False).to_numpy(zero_copy_only=False)
        return pa.table(
            {
                "text": text,
                "story": pc.coalesce(headline, first),
                "parent": pc.if_else(is_root | ((parent == root) & untitled), "", above),
                "opens": is_root & untitled,
                "direct": parent == root,
                "by_opener": same_author & ~is_root,
                "passes_on": links | quotes,
            }
        )


def openers_of(articles: pa.ChunkedArray) -> pa.ChunkedArray:
    """The id that each article's own post would have, were it a claim."""
    return pc.replace_substring_regex(articles, "^post:", "")


def _stories(posts: pa.Table, links: pa.Table, articles: pa.Table) -> pa.Table:
    """For each `post` that is about something: the `article`, its `headline` and `event`, and whether it `is_claim`.

    Of several articles, the one whose headline is most like the post counts.
    """
    return sql(
        """WITH candidates AS (
               SELECT post, article, event, article IN (post, 'post:' || post) AS is_claim,
                      left(posts.text, 200) AS opening,
                      CASE WHEN NOT is_claim
                           THEN left(coalesce(nullif(trim(title), ''), nullif(trim(articles.text), '')), 300)
                      END AS headline
               FROM links JOIN articles ON articles.id = article JOIN posts ON posts.id = post
           )
           SELECT post, article, headline, event, is_claim FROM candidates
           QUALIFY row_number() OVER (
               PARTITION BY post ORDER BY jaro_similarity(headline, opening) DESC NULLS LAST, headline, article
           ) = 1""",
        links=links,
        articles=articles,
        posts=posts,
    ).combine_chunks()
