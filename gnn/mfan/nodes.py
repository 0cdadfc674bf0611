"""What each node starts from. Nothing here is learned, so a node that arrives later has it too."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from gnn.arrays import allocate, release
from gnn.mfan.social import Social, Tie
from gnn.stance.cues import IN_NEWS, IN_POSTS
from gnn.text.clean import clean
from gnn.text.encoder import TextEncoder, as_list
from graphdb.arrow import joined
from graphdb.sql import sql

_MOST_TOKENS = 64
_ROWS_PER_CHUNK = 20_000

_CUES = (
    *(IN_POSTS[name] for name in ("false", "doubt", "negation", "evidence", "report", "sympathy", "you", "i")),
    *(IN_NEWS[name] for name in ("alleged", "according", "may")),
)
_WORDING = (r"\?", "!", "https?://", r":\s", '["\u201c]', r"\b\d", r"#\w", r"@\w", r"\b\p{Lu}{3,}\b", r"\b\p{Lu}\p{Ll}")
_PATTERNS = (*_WORDING, r"\S+", *(rf"(?i)\b(?:{cue})\b" for cue in _CUES))
# Centred on the typical comment or account, and about as large as the cells of a unit vector are together.
# `greatest` skips a null, so `0 * column` is added to keep an unknown value unknown.
_OF_COMMENTS = ("(ln(1 + greatest(delay, 0)) - 6) / 8 + 0 * delay",)
_OF_USERS = ("(ln(1 + greatest(followers, 0)) - 7) / 8 + 0 * followers", "verified::INT / 2")
_WORDING_SCALE = 0.6

NUMBERS = len(_PATTERNS) + len(_OF_COMMENTS) + len(_OF_USERS)


def start_vectors(social: Social, text_model: str, device: str, cache_folder: Path) -> np.ndarray:
    """A story's or a comment's sentence vector, and for an account the mean of those of its posts, in float16."""
    encoder = TextEncoder(text_model, device=device, cache_folder=cache_folder, max_tokens=_MOST_TOKENS)
    texts = _texts(social)
    vectors = allocate((social.size, encoder.dimensions), np.float16, cache_folder)
    for start in range(0, len(texts), _ROWS_PER_CHUNK):
        chunk = encoder.encode(map(clean, as_list(texts[start : start + _ROWS_PER_CHUNK])))
        vectors[start : start + len(chunk)] = chunk
        release(vectors)
    _average_posts_of_users(social, vectors)
    return vectors


def _average_posts_of_users(social: Social, vectors: np.ndarray) -> None:
    own = social.ties == Tie.OWN_POST
    shape = (social.size, social.size)
    wrote = csr_array((np.ones(own.sum(), np.float32), (social.receivers[own], social.senders[own])), shape)
    for start in range(social.kinds["users"].start, social.size, _ROWS_PER_CHUNK):
        rows = wrote[start : start + _ROWS_PER_CHUNK]
        posts = np.unique(rows.indices)
        sums = rows[:, posts] @ vectors[posts].astype(np.float32)
        vectors[start : start + len(sums)] = sums / np.maximum(rows.sum(axis=1), 1)[:, None]
        release(vectors)


def plain_numbers(social: Social) -> np.ndarray:
    """What a sentence vector misses: a text's wording, a comment's delay and an account's standing."""
    texts = _texts(social)
    numbers = np.zeros((social.size, NUMBERS), np.float16)
    for column, pattern in enumerate(_PATTERNS):
        counts = pc.count_substring_regex(texts, pattern).fill_null(0).to_numpy()
        numbers[: len(texts), column] = _WORDING_SCALE * np.log1p(counts)
    formulas = [("posts", social.comments, formula) for formula in _OF_COMMENTS]
    formulas += [("users", social.users, formula) for formula in _OF_USERS]
    for column, (kind, rows, formula) in enumerate(formulas, len(_PATTERNS)):
        numbers[social.kinds[kind], column] = sql(f"SELECT coalesce({formula}, 0) FROM rows", rows=rows)[0].to_numpy()
    return numbers


def _texts(social: Social) -> pa.ChunkedArray:
    return joined(social.stories["text"], social.comments["text"])
