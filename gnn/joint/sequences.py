"""Threads and articles as the joint model reads them: a claim, then posts in time order or a body's sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa

from gnn.labels import article_positions
from gnn.stance.conversation import Conversations
from gnn.stance.pair_features import read_pairs
from gnn.text.sentences import first_sentences
from graphdb.arrow import numbered
from graphdb.graph import Graph
from graphdb.sql import sql

_CLAIM_CHARACTERS = 1_500


@dataclass(frozen=True)
class Sequences:
    """`steps` has a row for each sequence: places in `texts`, then -1. An item is judged at a `sequence` and `step`."""

    texts: list[str]
    steps: np.ndarray
    sequence: np.ndarray
    step: np.ndarray

    @classmethod
    def of(cls, lists: Sequence[Sequence[str]], sequence: np.ndarray, step: np.ndarray) -> "Sequences":
        """Everything is ordered by content, so that neither ids nor the order of rows can reach the model."""
        texts = sorted(set().union(*lists))
        places = {text: place for place, text in enumerate(texts)}
        steps = np.full((len(lists), max(map(len, lists), default=1)), -1)
        for row, listed in zip(steps, lists, strict=True):
            row[: len(listed)] = [places[text] for text in listed]
        steps, renumbered = np.unique(steps, axis=0, return_inverse=True)
        return cls(texts, steps, renumbered[sequence], step)

    @classmethod
    def judged_at_the_end(cls, lists: Sequence[Sequence[str]]) -> "Sequences":
        return cls.of(lists, np.arange(len(lists)), np.array([len(listed) - 1 for listed in lists], int))


def of_articles(graph: Graph, ids: pa.Array, max_steps: int) -> Sequences:
    """Each article's own words, then the first posts about it."""
    articles = graph["articles"].take(article_positions(ids, graph["articles"]))
    lists = sql(
        """WITH said AS (
               SELECT article AS id, list(text ORDER BY created_at, text)[:$most] AS posts FROM posts
               WHERE article IN (SELECT id FROM articles) AND NOT opens AND NOT is_repost AND text <> ''
               GROUP BY article
           )
           SELECT list_prepend(left(coalesce(nullif(title, ''), text, ''), $longest), coalesce(posts, [])) AS texts
           FROM articles LEFT JOIN said USING (id) ORDER BY place""",
        {"most": max_steps - 1, "longest": _CLAIM_CHARACTERS},
        articles=numbered(articles, "place"),
        posts=_posts(Conversations.of(graph)),
    )
    return Sequences.judged_at_the_end(lists["texts"].to_pylist())


def of_posts(graph: Graph, ids: pa.Array, max_steps: int) -> Sequences:
    """The threads of these posts, in parts that each begin with the story. The post that opens it is that step."""
    conversations = Conversations.of(graph)
    rows = conversations.rows(ids)
    posts = _posts(conversations).filter(np.isin(conversations.root, conversations.root[rows]))
    placed = sql(
        """WITH ranked AS (
               SELECT *, row_number() OVER (PARTITION BY root, opens ORDER BY row <> root, created_at, text, row) - 1
                         AS rank
               FROM posts WHERE NOT is_repost OR row IN (FROM wanted)
           ), parted AS (
               SELECT *, dense_rank() OVER (ORDER BY root, rank // $most) - 1 AS sequence,
                      CASE WHEN opens THEN 0 ELSE rank % $most + 1 END AS step FROM ranked
           )
           SELECT row, root, text, sequence, step FROM parted
           WHERE sequence IN (SELECT sequence FROM parted SEMI JOIN wanted USING (row)) ORDER BY sequence, step""",
        {"most": max_steps - 1},
        posts=posts,
        wanted=pa.table({"row": rows}),
    )
    _, firsts, sequence = np.unique(placed["sequence"], return_index=True, return_inverse=True)
    lists = [[story] for story in conversations.exchanges(placed["root"].to_numpy()[firsts])["story"].to_pylist()]
    step = placed["step"].to_numpy()
    for number, text in zip(sequence[step > 0], placed["text"].filter(step > 0).to_pylist(), strict=True):
        lists[number].append(text)
    by_row = np.argsort(placed["row"])
    found = by_row[np.searchsorted(placed["row"], rows, sorter=by_row)]
    return Sequences.of(lists, sequence[found], step[found])


def of_pairs(graph: Graph, ids: pa.Array, max_steps: int) -> Sequences:
    """Each headline, then its body's first sentences."""
    split = cache(lambda body: first_sentences(body, max_steps - 1))
    return Sequences.judged_at_the_end(
        [[headline, *split(body)] for headline, body in zip(*read_pairs(graph, ids), strict=True)]
    )


def _posts(conversations: Conversations) -> pa.Table:
    rows = np.arange(len(conversations.posts))
    return pa.table(
        {
            "row": rows,
            "root": conversations.root,
            "article": conversations.of_story("article", rows),
            "text": conversations.text,
            "created_at": conversations.posts["created_at"],
            "is_repost": conversations.is_repost,
            "opens": (conversations.root == rows) & conversations.of_story("headline", rows).is_null().to_numpy(),
        }
    )
