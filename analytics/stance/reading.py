"""FANG's stance pipeline: bare shares, then the classifier, then the tone of support, then reposts."""

import logging
from collections import Counter
from collections.abc import Callable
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
    """Which posts have a story or respond to something. Reports and stubs take no stance."""
    speaks = pc.not_equal(conversations.posts["kind"], "report").fill_null(False).to_numpy()
    responds = conversations.root != np.arange(len(speaks))
    return speaks & (responds | (conversations.story >= 0))


def speakers_of(conversations: Conversations, rows: np.ndarray) -> np.ndarray:
    """The distinct posts whose words count for these."""
    return np.flatnonzero(np.bincount(_voices(conversations, rows)))


def _voices(conversations: Conversations, rows: np.ndarray) -> np.ndarray:
    """The post whose words count for each. A repost of a post that was not loaded has to speak for itself."""
    speaker = conversations.speaker[rows]
    return np.where(conversations.posts["kind"].is_valid().to_numpy()[speaker], speaker, rows)


def _place_of_voices(conversations: Conversations, rows: np.ndarray, speakers: np.ndarray) -> np.ndarray:
    places = np.zeros(len(conversations.posts), np.int32)
    places[speakers] = np.arange(len(speakers))
    return places[_voices(conversations, rows)]


def basis_of(conversations: Conversations, given: pa.ChunkedArray, rows: np.ndarray) -> np.ndarray:
    """A digest of all that each post's stance follows from."""
    speakers = speakers_of(conversations, rows)
    digests = [np.empty(0, np.uint64)]
    given = given.take(speakers)
    for start in range(0, len(speakers), _POSTS_PER_CHUNK):
        chunk = slice(start, start + _POSTS_PER_CHUNK)
        digests.append(digest_rows(conversations.exchanges(speakers[chunk]).append_column("given", given[chunk])))
    said = np.concatenate(digests).view(np.int64)[_place_of_voices(conversations, rows, speakers)]
    # A repost's stance also depends on how it passes those words on.
    return said ^ (conversations.is_repost[rows] + 2 * _reposts_claim(conversations, rows))


def _reposts_claim(conversations: Conversations, rows: np.ndarray) -> np.ndarray:
    of_claim = conversations.of_story("is_claim", rows).fill_null(False).to_numpy()
    return conversations.is_repost[rows] & of_claim & (conversations.root[rows] == _voices(conversations, rows))


def read_stances(
    graph: Graph, load_detector: Callable[[], Any], rows: np.ndarray, given: pa.ChunkedArray
) -> tuple[np.ndarray, np.ndarray]:
    """The stance and the sentiment of these posts, each None where it cannot be told."""
    stance, sentiment = np.full((2, len(rows)), None, object)
    if not len(rows):
        return stance, sentiment
    conversations = Conversations.of(graph)
    detector = load_detector()
    readable = np.zeros(len(rows), bool)
    skipped = Counter[str]()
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
        _warn_of_languages(skipped, detector.languages)
    if readable.any():
        probabilities = detector.predict(graph, conversations.posts["id"].take(rows[readable])).probabilities
        stance[readable] = np.array(CLASSES, object)[probabilities.argmax(axis=1)]
    supports = readable & ((stance == "support") | pc.is_in(given.take(rows), pa.array(["support"])).to_numpy())
    if "en" in detector.languages:
        for chunk in chunks:
            supporting = chunk[supports[chunk]]
            sentiment[supporting] = sentiments(conversations.exchanges(rows[supporting]))
    return stance, sentiment


def _warn_of_languages(skipped: Counter[str], known: list[str]) -> None:
    log.warning(
        "The stance of %s posts stays unknown: the model knows %s, and they are in %s. "
        "Ingest some of them with a stance column, then run `newsgraph train --task stance`.",
        f"{skipped.total():,}",
        ", ".join(known),
        ", ".join(f"{name} ({count:,})" for name, count in skipped.most_common(5)),
    )


def with_reposts(
    conversations: Conversations,
    given: pa.ChunkedArray,
    rows: np.ndarray,
    speakers: np.ndarray,
    stance: np.ndarray,
    sentiment: np.ndarray,
) -> pa.Table:
    """A repost takes the stance of what it reposts, but to repost a story's own opening post is just to share it."""
    said = _place_of_voices(conversations, rows, speakers)
    return sql(
        """SELECT CASE WHEN NOT is_repost THEN stance
                       WHEN of_claim AND coalesce(given, stance, '') NOT IN ('deny', 'query') THEN 'share'
                       ELSE coalesce(given, stance) END AS predicted_stance,
                  CASE WHEN predicted_stance = 'support' OR given = 'support' THEN sentiment END AS predicted_sentiment
           FROM posts""",
        posts=pa.table(
            {
                "is_repost": conversations.is_repost[rows],
                "of_claim": _reposts_claim(conversations, rows),
                "given": given.take(speakers[said]),
                "stance": pa.array(stance, pa.string()).take(said),
                "sentiment": pa.array(sentiment, pa.string()).take(said),
            }
        ),
    ).add_column(0, "id", conversations.posts["id"].take(rows))
