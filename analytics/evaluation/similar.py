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


def similar_sets(texts: list[str | None], similarity: float) -> np.ndarray:
    """A number for each text, shared by those that a chain of cosines of at least `similarity` connects."""
    codes, distinct = pd.factorize(np.array([text or "" for text in texts], dtype=object))
    tokens = [_tokens(text) for text in distinct]
    wordless = np.array([not words for words in tokens])[codes]
    if wordless.all():
        return np.arange(len(texts))
    vectors = TfidfVectorizer(analyzer=list, dtype=np.float32).fit_transform(tokens)
    columns = vectors.T.tocsr()
    blocks = [vectors[start : start + _BLOCK] @ columns >= similarity - 1e-6 for start in range(0, len(tokens), _BLOCK)]
    sets = connected_components(sparse.vstack(blocks), directed=False)[1][codes]
    return np.where(wordless, len(distinct) + np.arange(len(texts)), sets)


def join_sets(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The finest sets that split none of either numbering."""
    offset = first.max() + 1
    size = offset + second.max() + 1
    links = sparse.coo_array((np.ones(len(first)), (first, offset + second)), shape=(size, size))
    return connected_components(links, directed=False)[1][first]


def _tokens(text: str) -> list[str]:
    found = (pair or word for pair, word in _TOKEN.findall(_LINK.sub(" ", text).lower()))
    return [token for token in found if token not in ENGLISH_STOP_WORDS]
