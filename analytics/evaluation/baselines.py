"""Cheap models to hold every figure against. Each maps training and test items to class probabilities."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

_PRIOR_WEIGHT = 2
_TEXT_CHARACTERS = 2_000


def majority(train: pd.DataFrame, test: pd.DataFrame, classes: int) -> np.ndarray:
    """The classes' shares in training."""
    return np.tile(np.bincount(train["target"], minlength=classes) / len(train), (len(test), 1))


def source(train: pd.DataFrame, test: pd.DataFrame, classes: int) -> np.ndarray:
    """The classes' shares among the same source's training items, shrunk towards those of all."""
    counts = pd.crosstab(train["source"], train["target"]).reindex(test["source"], columns=range(classes))
    smoothed = counts.fillna(0).to_numpy(float) + _PRIOR_WEIGHT * majority(train, test, classes)
    return smoothed / smoothed.sum(axis=1, keepdims=True)


def text(train: pd.DataFrame, test: pd.DataFrame, classes: int) -> np.ndarray:
    """Logistic regression with balanced classes, on TF-IDF of word 1-2-grams and character 2-5-grams."""
    known, unknown = (part["text"].fillna("").str[:_TEXT_CHARACTERS] for part in (train, test))
    blocks = []
    for analyzer, lengths in (("word", (1, 2)), ("char_wb", (2, 5))):
        vectorizer = TfidfVectorizer(analyzer=analyzer, ngram_range=lengths, min_df=2, sublinear_tf=True)
        try:
            blocks.append((vectorizer.fit_transform(known), vectorizer.transform(unknown)))
        except ValueError:  # No term occurs twice.
            continue
    if not blocks:
        return majority(train, test, classes)
    seen, unseen = (sparse.hstack(side, format="csr") for side in zip(*blocks, strict=True))
    model = LogisticRegression(class_weight="balanced", max_iter=300).fit(seen, train["target"])
    probabilities = np.zeros((len(test), classes))
    probabilities[:, model.classes_] = model.predict_proba(unseen)
    return probabilities


BASELINES: dict[str, Callable[[pd.DataFrame, pd.DataFrame, int], np.ndarray]] = {
    "majority": majority,
    "source": source,
    "text": text,
}
