"""One step of a sequence as numbers."""

import numpy as np
from scipy.sparse import csr_array

from gnn.joint.sequences import Sequences
from gnn.stance.cues import IN_NEWS, IN_POSTS, find_cues
from gnn.text.clean import LINK, clean, prose
from gnn.text.encoder import TextEncoder
from gnn.text.tfidf import Tfidf, words

# A unit vector's cells are small beside flags of 0 and 1.
_VECTOR_SCALE = 2.0
_LIKENESS_SCALE = 4.0


def fit_vocabulary(sequences: Sequences, size: int) -> Tfidf:
    return Tfidf(words=(1, 1), min_df=1, max_features=size).fit(map(clean, sequences.texts))


class WordInputs:
    """The paper's input: TF-IDF over the task's own vocabulary."""

    def __init__(self, sequences: Sequences, vocabulary: Tfidf) -> None:
        self._rows = csr_array(vocabulary.transform(map(clean, sequences.texts)))
        self.width = vocabulary.dimensions

    def take(self, steps: np.ndarray) -> csr_array:
        """A row for each step that is present."""
        return self._rows[steps[steps >= 0]]


class SentenceInputs:
    """A sentence vector, cue words, and the cosine to the claim."""

    def __init__(self, sequences: Sequences, encoder: TextEncoder) -> None:
        written = list(map(prose, sequences.texts))
        tokens = list(map(words, written))
        lower = [" ".join(each) for each in tokens]
        self._vectors = encoder.encode(written)
        self._cues = np.column_stack(
            [
                *find_cues(lower, IN_POSTS).values(),
                *find_cues(lower, IN_NEWS).values(),
                *([mark in each for each in tokens] for mark in "?!"),
                [bool(LINK.search(text)) for text in sequences.texts],
                np.log1p(list(map(len, tokens))) / 3,
            ]
        ).astype(np.float32)
        # The last two are the cosine to the claim, and whether the step is the claim.
        self.width = self._vectors.shape[1] + self._cues.shape[1] + 2

    def take(self, steps: np.ndarray) -> np.ndarray:
        sequence, step = np.nonzero(steps >= 0)
        texts = steps[sequence, step]
        vectors = self._vectors[texts]
        likeness = np.einsum("ij,ij->i", vectors, self._vectors[steps[sequence, 0]]) * (step > 0)
        columns = [vectors * _VECTOR_SCALE, self._cues[texts], likeness * _LIKENESS_SCALE, step == 0]
        return np.column_stack(columns)
