"""Near-duplicate texts, which let a model recognise a test item instead of judging it."""

import re

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

_LINK = re.compile(r"https?://\S+|\bURL\b")
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# Words of two letters or more; in scripts without spaces, overlapping pairs of characters.
_TOKEN = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W{_UNSPACED}]{{2,}})")
_BLOCK = 500
# The share of the threshold that a text's commonest words may be left to supply. It changes the speed alone.
_SKIPPED = 0.75


def similar_sets(texts: list[str | None], similarity: float) -> np.ndarray:
    """A number for each text, shared by those that a chain of cosines of at least `similarity` connects."""
    codes, distinct = pd.factorize(np.array([text or "" for text in texts], dtype=object))
    tokens = [_tokens(text) for text in distinct]
    wordless = np.array([not words for words in tokens])[codes]
    if wordless.all():
        return np.arange(len(texts))
    vectors = TfidfVectorizer(analyzer=list, dtype=np.float32).fit_transform(tokens)
    sets = connected_components(_near_pairs(vectors, similarity - 1e-6), directed=False)[1][codes]
    return np.where(wordless, len(distinct) + np.arange(len(texts)), sets)


def join_sets(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The finest sets that split none of either numbering."""
    offset = first.max() + 1
    size = offset + second.max() + 1
    links = sparse.coo_array((np.ones(len(first)), (first, offset + second)), shape=(size, size))
    return connected_components(links, directed=False)[1][first]


def _near_pairs(vectors: sparse.csr_matrix, least: float) -> sparse.coo_array:
    """The pairs of unit rows whose product reaches `least`.

    Common words join nearly every pair, so candidates are sought by each text's rarer words, and then checked.
    """
    rare, slack = _without_common_words(vectors, _SKIPPED * least)
    columns, found = vectors.T.tocsr(), []
    for start in range(0, vectors.shape[0], _BLOCK):
        partial = (rare[start : start + _BLOCK] @ columns).tocoo()
        first, second = partial.row + start, partial.col
        possible = (first < second) & (partial.data + slack[first] >= least - 1e-5)
        first, second = first[possible], second[possible]
        near = np.asarray(vectors[first].multiply(vectors[second]).sum(axis=1)).ravel() >= least
        found.append(np.stack([first[near], second[near]]))
    ends = np.hstack(found)
    return sparse.coo_array((np.ones(ends.shape[1], bool), tuple(ends)), (vectors.shape[0],) * 2)


def _without_common_words(vectors: sparse.csr_matrix, most: float) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Each row without its commonest words up to a length of `most`, and the length that it lost."""
    size = vectors.shape[0]
    rows = np.repeat(np.arange(size), np.diff(vectors.indptr))
    order = np.lexsort((-np.bincount(vectors.indices)[vectors.indices], rows))
    squares = vectors.data[order].astype(float) ** 2
    sums = np.concatenate([[0], squares.cumsum()])
    skipped = sums[1:] - sums[vectors.indptr[rows]] <= most**2
    rare = vectors.copy()
    rare.data[order[skipped]] = 0
    rare.eliminate_zeros()
    return rare, np.sqrt(np.bincount(rows, squares * skipped, size))


def _tokens(text: str) -> list[str]:
    found = (pair or word for pair, word in _TOKEN.findall(_LINK.sub(" ", text).lower()))
    return [token for token in found if token not in ENGLISH_STOP_WORDS]
