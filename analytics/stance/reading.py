"""FANG's stance pipeline: bare shares, then the classifier, then the tone of support, then reposts."""

import logging
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnn.hashing import digest_rows
from gnn.stance.conversation import CLASSES, Conversations
from gnn.stance.languages import unknown_languages
from gnn.stance.rules import only_shares, sentiments
from graphdb.graph import Graph
from graphdb.progress import step
from graphdb.sql import sql

log = logging.getLogger("newsgraph")

_POSTS_PER_CHUNK = 50_000


def with_a_stance(conversations: Conversations) -> np.ndarray:
    """The posts that have a story or respond to something. Reports and stubs take no stance."""
    speaks = pc.not_equal(conversations.posts["kind"], "report").fill_null(False).to_numpy()
    responds = conversations.root != np.arange(len(speaks))
    return np.flatnonzero(speaks & (responds | (conversations.story >= 0)))


def voices_of(conversations: Conversations) -> np.ndarray:
    """The post whose words count for each. A repost of a post that was not loaded has to speak for itself."""
    loaded = conversations.posts["kind"].is_valid().to_numpy()
    return np.where(loaded[conversations.speaker], conversations.speaker, np.arange(len(loaded)))


def basis_of(conversations: Conversations, stored: pa.Table, rows: np.ndarray) -> np.ndarray:
    """A digest of all that each post's stance follows from."""
    voices, digests = voices_of(conversations), [np.empty(0, np.uint64)]
    for start in range(0, len(rows), _POSTS_PER_CHUNK):
        chunk = voices[rows[start : start + _POSTS_PER_CHUNK]]
        digests.append(digest_rows(conversations.exchanges(chunk).append_column("given", stored["stance"].take(chunk))))
    return np.concatenate(digests).view(np.int64)


def read_stances(
    graph: Graph, detector: Any, rows: np.ndarray, given: pa.ChunkedArray
) -> tuple[np.ndarray, np.ndarray]:
    """The stance and the sentiment of these posts, each None where it cannot be told."""
    conversations = Conversations.of(graph)
    stance, sentiment = np.full((2, len(rows)), None, object)
    readable, skipped = np.zeros(len(rows), bool), Counter[str]()
    chunks = np.array_split(np.argsort(conversations.root[rows]), 1 + len(rows) // _POSTS_PER_CHUNK)
    with step("Looking for bare shares", len(rows)) as advance:
        for chunk in chunks:
            posts = conversations.exchanges(rows[chunk])
            shares = only_shares(posts)
            stance[chunk[shares]] = "share"
            worded = ~shares & pc.not_equal(pc.utf8_trim_whitespace(posts["text"]), "").to_numpy()
            foreign = unknown_languages(posts.filter(worded), detector.languages)
            skipped.update(filter(None, foreign))
            readable[chunk[worded]] = [name is None for name in foreign]
            advance(len(chunk))
    if skipped:
        log.warning(
            "The stance of %s posts stays unknown: the model knows %s, and they are in %s. "
            "Ingest some of them with a stance column, then run `newsgraph train --task stance`.",
            f"{skipped.total():,}",
            ", ".join(detector.languages),
            ", ".join(f"{name} ({count:,})" for name, count in skipped.most_common(5)),
        )
    if readable.any():
        probabilities = detector.predict(graph, conversations.posts["id"].take(rows[readable])).probabilities
        stance[readable] = np.array(CLASSES, object)[probabilities.argmax(axis=1)]
    supports = readable & ((stance == "support") | pc.is_in(given.take(rows), pa.array(["support"])).to_numpy())
    if "en" in detector.languages:
        for chunk in (chunk[supports[chunk]] for chunk in chunks):
            sentiment[chunk] = sentiments(conversations.exchanges(rows[chunk]))
    return stance, sentiment


def with_reposts(
    conversations: Conversations,
    stored: pa.Table,
    rows: np.ndarray,
    speakers: np.ndarray,
    stance: np.ndarray,
    sentiment: np.ndarray,
) -> pa.Table:
    """A repost takes the stance of what it reposts, but to repost a story's own opening post is just to share it."""
    voice = voices_of(conversations)[rows]
    said = np.searchsorted(speakers, voice)
    return sql(
        """SELECT id, CASE WHEN NOT is_repost THEN stance
                           WHEN of_claim AND coalesce(given, stance, '') NOT IN ('deny', 'query') THEN 'share'
                           ELSE coalesce(given, stance) END AS predicted_stance,
                  CASE WHEN predicted_stance = 'support' OR given = 'support' THEN sentiment END AS predicted_sentiment
           FROM posts""",
        posts=pa.table(
            {
                "id": conversations.posts["id"].take(rows),
                "is_repost": conversations.is_repost[rows],
                "of_claim": conversations.of_story("is_claim", rows).fill_null(False).to_numpy()
                & (conversations.root[rows] == voice),
                "given": stored["stance"].take(voice),
                "stance": pa.array(stance[said], pa.string()),
                "sentiment": pa.array(sentiment[said], pa.string()),
            }
        ),
    )
