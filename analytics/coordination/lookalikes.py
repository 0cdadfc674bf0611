"""Sets of near-identical texts or hashtag lists, by MinHash weighted for the rarity of words."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.arrays import run_starts
from analytics.coordination.components import components
from gnn.hashing import mix
from graphdb.sql import sql

_FEWEST_WORDS = 4
_FEWEST_HASHTAGS = 2
_HASHES = 16
_AGREEING = 9
"""Two lists are alike if so many of their hashes are."""
_HEAVIEST_WORD = 5
_CONTENT_BITS = 24
_READ_CHARACTERS = 600
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_IGNORED = r"^(https?://|www\.|@).*|[^\pL\pN\pM]+"


def similar_texts(texts: pa.Array, times: np.ndarray) -> np.ndarray:
    """A number that near-identical texts share, or -1 for a short one. Case, links and mentions do not count."""
    if pc.any(pc.greater(pc.binary_length(texts), _READ_CHARACTERS)).as_py():
        texts = pc.utf8_slice_codeunits(texts, 0, _READ_CHARACTERS)
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.replace_substring_regex(texts, _UNSPACED, r" \0 ")
    return _similar(pc.ascii_split_whitespace(texts), times, _FEWEST_WORDS)


def similar_hashtags(hashtags: pa.Array, times: np.ndarray) -> np.ndarray:
    """Likewise for lists of hashtags, in any order."""
    return _similar(hashtags, times, _FEWEST_HASHTAGS)


def _similar(lists: pa.Array, times: np.ndarray, fewest: int) -> np.ndarray:
    vocabulary, word = _numbered_words(pc.list_flatten(lists))
    owner = pc.list_parent_indices(lists).to_numpy()
    lengths = np.bincount(owner[word >= 0], minlength=len(lists))
    long_enough = lengths >= fewest
    kept = (word >= 0) & long_enough[owner]
    sets = np.full(len(lists), -1)
    if kept.any():
        starts = np.cumsum(lengths[long_enough]) - lengths[long_enough]
        signatures = _signatures(vocabulary, word[kept].astype(np.intp), starts)
        sets[long_enough] = _join_similar(signatures, times[long_enough])
    return sets


def _numbered_words(tokens: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The distinct words in plain form, and each token's place among them, or -1 if it holds no word."""
    distinct = tokens.dictionary_encode()
    plain = pc.utf8_lower(distinct.dictionary)
    # The pattern is slow, so it runs only where it could match.
    marked = pc.invert(pc.ascii_is_alnum(plain))
    plain = pc.replace_with_mask(plain, marked, pc.replace_substring_regex(plain.filter(marked), _IGNORED, ""))
    words = pc.if_else(pc.equal(plain, ""), None, plain).dictionary_encode()
    return words.dictionary, words.indices.fill_null(-1).to_numpy()[distinct.indices.to_numpy()]


def _signatures(vocabulary: pa.Array, word: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """[hashes, lists]. Two lists agree on a hash as often as their shared words make up the weight of all theirs."""
    uses = np.maximum(np.bincount(word, minlength=len(vocabulary)), 1)
    weight = np.minimum(np.log1p(len(starts) / uses), _HEAVIEST_WORD).astype(np.float32)
    digests = sql("SELECT hash(word) FROM words", words=pa.table({"word": vocabulary}))[0].to_numpy()
    signatures = np.empty((_HASHES, len(starts)), np.float32)
    for row, multiplier in zip(signatures, mix(np.arange(_HASHES)) | 1, strict=True):
        # The top 24 bits, which a float32 holds exactly, as a number in (0, 1].
        uniform = (((digests * multiplier) >> 40).astype(np.float32) + 1) / 2**24
        row[:] = np.minimum.reduceat((-np.log(uniform) / weight)[word], starts)
    return signatures.view(np.uint32)


def _join_similar(signatures: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Compare each list only with the one before it in time among those that agree with it on two given hashes."""
    # Content breaks ties in time, so that the order of rows does not.
    content = signatures.sum(axis=0, dtype=np.int64) % (1 << _CONTENT_BITS)
    order = np.argsort((times - times.min()) << _CONTENT_BITS | content)
    signatures = signatures[:, order]
    by_list = np.ascontiguousarray(signatures.T)
    count = len(times)
    bits = count.bit_length()
    links = []
    for first, second in signatures.reshape(-1, 2, count):
        # The two hashes in the upper bits, and the list's place in time in the lower.
        packed = np.sort(mix(first, second) << bits | np.arange(count, dtype=np.uint64))
        lists = (packed & ((1 << bits) - 1)).astype(np.int64)
        later = np.flatnonzero(~run_starts(packed >> bits))
        pairs = np.stack([lists[later - 1], lists[later]])
        links.append(pairs[:, (by_list[pairs[0]] == by_list[pairs[1]]).sum(axis=1) >= _AGREEING])
    left, right = order[np.concatenate(links, axis=1)]
    return components(left, right, count)
