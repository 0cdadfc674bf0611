"""One graph over stories, comments and accounts, numbered by content so that ids and file order decide nothing."""

from enum import IntEnum

import numpy as np
import pyarrow as pa

from gnn.hashing import digest_rows, mix, sum_by
from gnn.text.articles import TITLE_AND_TEXT
from graphdb.arrow import joined
from graphdb.graph import Graph, model_columns
from graphdb.places import place_among
from graphdb.schema import TABLES
from graphdb.sql import sql

_MOST_CHARACTERS = 600


class Tie(IntEnum):
    """What an edge's sender is to its receiver."""

    COMMENT = 0
    AUTHOR = 1
    FORWARDER = 2
    STORY = 3
    PARENT = 4
    OWN_POST = 5
    HIDDEN = 6


def _story_texts(articles: pa.Table) -> pa.Table:
    """Each article's `id`, `image` and `event`, and the `text` that is read: its title, then its opening."""
    return sql(
        f"""SELECT id, image, event, text AS body, published_at, {TITLE_AND_TEXT}[:{_MOST_CHARACTERS}] AS text
            FROM articles""",
        articles=articles,
    )


class Social:
    """Nodes are the rows of `stories`, then of `comments`, then of `users`. Edges are the observed ones."""

    def __init__(self, graph: Graph, max_engagements: int) -> None:
        stories = _story_texts(graph["articles"])
        # With no engagement to be read, none of these large tables is loaded.
        tables = {name: graph[name] if max_engagements else _empty(name) for name in ("engagements", "posts", "users")}
        engaged = _first_engagements(tables, stories, max_engagements)
        users = sql(
            """SELECT engaged."user" AS id, followers, verified, description, created_at
               FROM (SELECT DISTINCT "user" FROM engaged) engaged LEFT JOIN users ON engaged."user" = id""",
            engaged=engaged,
            users=tables["users"],
        )
        story_digests, digests, user_digests = _digests(stories, engaged, users)
        self.stories = stories.take(story_digests.argsort())
        self.users = users.take(user_digests.argsort())
        engaged = engaged.take(digests.argsort())
        digests = np.sort(digests)
        commented = engaged["text"].is_valid().to_numpy()
        self.comments = engaged.filter(commented)
        self.digests = np.concatenate([np.sort(story_digests), digests[commented], np.sort(user_digests)])
        self.size = len(self.digests)
        first_comment = len(self.stories)
        first_user = self.size - len(self.users)
        self.kinds = {
            "articles": slice(0, first_comment),
            "posts": slice(first_comment, first_user),
            "users": slice(first_user, self.size),
        }
        self.senders, self.receivers, self.ties = self._edges(engaged, commented)

    def ids(self) -> pa.ChunkedArray:
        """Each node's id in the table that `kinds` names."""
        return joined(self.stories["id"], self.comments["post_id"], self.users["id"])

    def _edges(self, engaged: pa.Table, commented: np.ndarray) -> tuple[np.ndarray, ...]:
        story = place_among(engaged["article"], self.stories["id"])
        user = self.kinds["users"].start + place_among(engaged["user"], self.users["id"])
        comment = np.arange(self.size)[self.kinds["posts"]]
        opens = engaged["opens"].to_numpy()
        forwards = ~opens & ~commented
        child, parent = sql(
            """SELECT child.node, parent.node FROM comments child
               JOIN comments parent ON child.reply_to = parent.post_id AND child.article = parent.article ORDER BY 1""",
            comments=self.comments.append_column("node", pa.array(comment)),
        ).columns
        edges = [
            (comment, story[commented], Tie.COMMENT),
            (story[commented], comment, Tie.STORY),
            (parent.to_numpy(), child.to_numpy(), Tie.PARENT),
            (user[opens], story[opens], Tie.AUTHOR),
            (story[opens], user[opens], Tie.OWN_POST),
            (user[commented], comment, Tie.AUTHOR),
            (comment, user[commented], Tie.OWN_POST),
            (user[forwards], story[forwards], Tie.FORWARDER),
            (story[forwards], user[forwards], Tie.STORY),
        ]
        senders, receivers, ties = zip(*edges, strict=True)
        return np.concatenate(senders), np.concatenate(receivers), np.repeat(ties, list(map(len, senders)))


def _digests(stories: pa.Table, engaged: pa.Table, users: pa.Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each story, engagement and account, a digest of its own content and of what it is tied to."""
    story = place_among(engaged["article"], stories["id"])
    user = place_among(engaged["user"], users["id"])
    of_stories = digest_rows(stories.select(["text", "image", "published_at"]))
    of_users = digest_rows(users.drop_columns("id"))
    of_engagements = mix(digest_rows(engaged.select(["text", "delay"])), of_stories[story], of_users[user])
    of_stories = mix(of_stories, sum_by(story, of_engagements, len(stories)))
    of_users = mix(of_users, sum_by(user, mix(of_engagements, of_stories[story]), len(users)))
    return of_stories, mix(of_engagements, of_stories[story], of_users[user]), of_users


def _empty(table: str) -> pa.Table:
    return TABLES[table].arrow_schema(model_columns(table)).empty_table()


def _first_engagements(tables: dict[str, pa.Table], stories: pa.Table, most: int) -> pa.Table:
    """`opens` marks the post that is the story itself, and `text` is empty unless the post adds words of its own."""
    return sql(
        f"""SELECT article, "user", post_id, reply_to, delay, opens, words AS text FROM (
                SELECT article, engagements."user", post_id, reply_to, delay, followers, users.created_at, description,
                       coalesce(kind = 'original' AND posts.text = body, false) AS opens,
                       CASE WHEN kind <> 'repost' AND NOT opens THEN nullif(posts.text[:{_MOST_CHARACTERS}], '')
                       END AS words
                FROM engagements JOIN stories ON article = stories.id
                LEFT JOIN posts ON post_id = posts.id LEFT JOIN users ON engagements."user" = users.id)
            QUALIFY row_number() OVER (
                PARTITION BY article
                ORDER BY opens AND delay <= 0 DESC NULLS LAST, words IS NULL, delay, words,
                         followers, created_at, description, "user", post_id) <= $most""",
        {"most": most},
        stories=stories,
        **tables,
    )
