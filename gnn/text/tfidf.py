"""TF-IDF over word and character n-grams, frozen once fitted and saved as JSON."""

import json
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, repeat
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from scipy import sparse

from gnn.text.encoder import Texts, as_list

# In scripts without spaces each character counts as a word, so that word pairs find their words.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_UNSPACED}]\p{{M}}*|[^\W{_UNSPACED}]+(?:'[^\W{_UNSPACED}]+)?|[?!\p{{So}}]")
_ASCII_WORD = re.compile(r"\w+(?:'\w+)?|[?!]")  # The same rule, at twice the speed.
_TEXTS_PER_CHUNK = 20_000


def words(text: str) -> list[str]:
    """Lower-case words, emoji, and question and exclamation marks."""
    lower = text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return (_ASCII_WORD if lower.isascii() else _WORD).findall(lower)


def word_lists(texts: Sequence[str]) -> pa.ListArray:
    """The `words` of each text."""
    # Arrow splits a line faster than it takes a list of Python strings.
    lines = pa.array([" ".join(words(text)) or None for text in texts], pa.string())
    split = pc.split_pattern(lines, " ")
    return pa.ListArray.from_arrays(split.offsets, split.values)


def _word_grams(sizes: range, text: str) -> list[str]:
    tokens = words(text)
    shifted = [tokens[start:] for start in range(sizes.stop - 1)]
    return list(chain.from_iterable(map(" ".join, zip(*shifted[:size], strict=False)) for size in sizes))


def _character_grams(sizes: range, text: str) -> list[str]:
    padded = [f" {word} " for word in text.lower().split()]
    return [word[start : start + size] for word in padded for size in sizes for start in range(len(word) - size + 1)]


class Tfidf:
    """Sublinear TF-IDF rows of unit length, in float32.

    `words` and `characters` are the shortest and longest n-gram of each kind, or None to leave that kind out.
    Each kind keeps the `max_features` terms found in most texts, and weighs the same in a row.
    """

    def __init__(
        self,
        *,
        words: Sequence[int] | None = (1, 2),
        characters: Sequence[int] | None = None,
        min_df: int = 2,
        max_features: int | None = None,
    ) -> None:
        self.settings = {"words": words, "characters": characters, "min_df": min_df, "max_features": max_features}
        self._min_df, self._max_features = min_df, max_features
        self._splitters = [
            partial(split, range(sizes[0], sizes[1] + 1))
            for split, sizes in ((_word_grams, words), (_character_grams, characters))
            if sizes
        ]
        self._freeze(0, [{} for _ in self._splitters])

    @property
    def terms(self) -> list[str]:
        """Each column's n-gram."""
        return list(chain.from_iterable(self._frequencies))

    @property
    def dimensions(self) -> int:
        return sum(map(len, self._frequencies))

    def fit(self, texts: Texts) -> Self:
        """Learn the vocabulary, which does not depend on the order of the texts and may be empty."""
        documents = as_list(texts)
        frequencies = []
        for split in self._splitters:
            counts = Counter(chain.from_iterable(set(split(text)) for text in documents))
            ranked = sorted((-count, term) for term, count in counts.items() if count >= self._min_df)
            frequencies.append({term: -negated for negated, term in ranked[: self._max_features]})
        self._freeze(len(documents), frequencies)
        return self

    def transform(self, texts: Texts) -> sparse.csr_matrix:
        """One row for each text; all zeros for a text without a known term."""
        documents = as_list(texts)
        starts = range(0, len(documents) or 1, _TEXTS_PER_CHUNK)
        return sparse.vstack([self._rows(documents[start : start + _TEXTS_PER_CHUNK]) for start in starts], "csr")

    def transform_words(self, lists: pa.ListArray) -> sparse.csr_matrix:
        """As `transform`, for texts that are already `word_lists` and a vocabulary without characters."""
        return self._weighted([self._word_counts(lists)])

    def fit_transform(self, texts: Texts) -> sparse.csr_matrix:
        documents = as_list(texts)
        return self.fit(documents).transform(documents)

    def save(self) -> bytes:
        state = {"settings": self.settings, "documents": self._documents, "frequencies": self._frequencies}
        return json.dumps(state, separators=(",", ":")).encode()

    @classmethod
    def load(cls, saved: bytes | str) -> Self:
        state = json.loads(saved)
        loaded = cls(**state["settings"])
        loaded._freeze(state["documents"], state["frequencies"])
        return loaded

    def _freeze(self, documents: int, frequencies: list[dict[str, int]]) -> None:
        self._documents, self._frequencies = documents, frequencies
        self._columns = [{term: column for column, term in enumerate(kind)} for kind in frequencies]
        self._word_terms = pa.array(frequencies[0] if self.settings["words"] else [], pa.string())
        self._idf = [np.log((1 + documents) / (1 + np.array(list(kind.values())))) + 1 for kind in frequencies]

    def _rows(self, texts: list[str]) -> sparse.csr_matrix:
        blocks = []
        for split, columns in zip(self._splitters, self._columns, strict=True):
            if split.func is _character_grams:
                # No character n-gram spans two words, so each distinct word is split only once.
                spaced = [text.lower().split() for text in texts]
                distinct = {word: at for at, word in enumerate(dict.fromkeys(chain.from_iterable(spaced)))}
                block = _counts(spaced, distinct) @ _counts(map(split, distinct), columns)
                block.sort_indices()
            else:
                block = self._word_counts(word_lists(texts))
            blocks.append(block)
        return self._weighted(blocks)

    def _word_counts(self, lists: pa.ListArray) -> sparse.csr_matrix:
        tokens, owner = lists.flatten(), pc.list_parent_indices(lists).to_numpy()
        rows, columns = [], []
        for size in self._splitters[0].args[0]:
            starts = max(len(tokens) - size + 1, 0)
            grams = pc.binary_join_element_wise(*(tokens.slice(ahead, starts) for ahead in range(size)), " ")
            column = pc.index_in(grams, self._word_terms).fill_null(-1).to_numpy()
            known = (column >= 0) & (owner[:starts] == owner[size - 1 :])
            rows.append(owner[:starts][known])
            columns.append(column[known])
        cells = np.concatenate(rows), np.concatenate(columns)
        return sparse.csr_matrix((np.ones(len(cells[0])), cells), (len(lists), len(self._word_terms)))

    def _weighted(self, blocks: list[sparse.csr_matrix]) -> sparse.csr_matrix:
        for block, idf in zip(blocks, self._idf, strict=True):
            block.data = (1 + np.log(block.data)) * idf[block.indices]
        return _unit_rows(sparse.hstack(list(map(_unit_rows, blocks)), "csr")).astype(np.float32)


def _counts(rows: Iterable[list[str]], columns: dict[str, int]) -> sparse.csr_matrix:
    """How often each row holds each of the known terms."""
    found, ends = array("i"), [0]
    for terms in rows:
        found.extend(map(columns.get, terms, repeat(len(columns))))
        ends.append(len(found))
    # Unknown terms are counted in a last column, which is dropped.
    shape = (len(ends) - 1, len(columns) + 1)
    counts = sparse.csr_matrix((np.ones(len(found)), np.asarray(found), ends), shape)[:, :-1]
    counts.sum_duplicates()
    return counts


def _unit_rows(rows: sparse.csr_matrix) -> sparse.csr_matrix:
    rows.data /= np.repeat(np.sqrt(np.asarray(rows.power(2).sum(axis=1)).ravel()), np.diff(rows.indptr))
    return rows
