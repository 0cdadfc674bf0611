"""Each post in its setting: the story that its thread is about, and the post that it answers."""

from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnn.labels import positions
from graphdb.chains import PARENTS, last_of_chain
from graphdb.errors import NotFoundError
from graphdb.graph import Graph
from graphdb.sql import sql

CLASSES = ("support", "deny", "query", "comment")
"""What a model tells apart. `share` follows from a rule."""

_CHARACTERS_READ = 1_500
_built: WeakKeyDictionary[Graph, "Conversations"] = WeakKeyDictionary()


class Conversations:
    """All of a graph's posts as trees. Arrays have a cell for each row of `posts`, and point at such rows."""

    def __init__(self, graph: Graph) -> None:
        self.posts = posts = graph["posts"]
        own = np.arange(len(posts))
        above = positions(pc.coalesce(*(posts[name] for name in PARENTS)), posts["id"])
        above = np.where(above < 0, own, above)
        self.root = last_of_chain(above)
        self.text = pc.utf8_slice_codeunits(posts["text"].fill_null(""), 0, _CHARACTERS_READ).combine_chunks()
        wordless = pc.match_substring_regex(self.text, r"^(\s|https?://\S+)*$")
        bare_quote = pc.and_(pc.and_(posts["quote_of"].is_valid(), posts["reply_to"].is_null()), wordless)
        self.is_repost = pc.or_(posts["repost_of"].is_valid(), bare_quote).to_numpy()
        self.speaker = last_of_chain(np.where(self.is_repost, above, own))
        """The post whose words a repost passes on; for any other, itself."""
        self.parent = self.speaker[above]
        self.stories = _stories(graph)
        own_story = positions(posts["id"], self.stories["post"])
        self._adopt_orphans(own_story)
        self.story = np.where(own_story[self.root] < 0, own_story, own_story[self.root])
        """A row of `stories`, or -1."""

    @classmethod
    def of(cls, graph: Graph) -> "Conversations":
        """Built once for each graph."""
        if graph not in _built:
            _built[graph] = cls(graph)
        return _built[graph]

    def rows(self, ids: pa.Array | pa.ChunkedArray) -> np.ndarray:
        rows = positions(ids, self.posts["id"])
        if (rows < 0).any():
            raise NotFoundError(f"There is no post '{ids[int(rows.argmin())]}'; load it with 'newsgraph ingest'.")
        return rows

    def _adopt_orphans(self, own_story: np.ndarray) -> None:
        """A post whose parent was not loaded still belongs to the thread of the claim that it is said to be about."""
        openers = positions(pc.replace_substring_regex(self.stories["article"], "^post:", ""), self.posts["id"])
        opener = np.append(openers, -1)[own_story]
        orphaned = self.posts["kind"].is_null().to_numpy()[self.root] & (opener >= 0)
        self.root = np.where(orphaned, self.root[opener], self.root)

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
        headline, users = self.of_story("headline", rows), self.posts["user"]
        is_root, untitled = root == rows, headline.is_null().to_numpy()
        links = is_root & ~self.of_story("is_claim", rows).fill_null(True).to_numpy()
        quotes = (parent == root) & self.posts["quote_of"].take(rows).is_valid().to_numpy()
        return pa.table(
            {
                "text": self.text.take(rows),
                "story": pc.coalesce(headline, self.text.take(root)),
                "parent": pc.if_else(is_root | ((parent == root) & untitled), "", self.text.take(parent)),
                "opens": is_root & untitled,
                "direct": parent == root,
                "by_opener": pc.equal(users.take(rows), users.take(root)).fill_null(False).to_numpy() & ~is_root,
                "passes_on": links | quotes,
            }
        )


def _stories(graph: Graph) -> pa.Table:
    """For each `post` that is about something: the `article`, its `headline` and `event`, and whether it `is_claim`.

    Of several articles, the one whose headline is most like the post counts.
    """
    return sql(
        """WITH links AS (
               SELECT post, article FROM about UNION SELECT post_id, article FROM loaded WHERE post_id IS NOT NULL
           ), candidates AS (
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
        about=graph["about"],
        loaded=graph.pull("engagements", origin=["given"]),
        articles=graph["articles"],
        posts=graph["posts"],
    ).combine_chunks()
