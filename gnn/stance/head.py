"""The classifier on top of frozen features. Applying it takes NumPy alone."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from graphdb.progress import step

_NUMBERS_SCALE = 0.2
_VECTORS_SCALE = 0.6


@dataclass(frozen=True)
class Features:
    """Rows described three ways: by a few `numbers`, by a model's `vectors` (maybe of width 0), and by `terms`."""

    numbers: np.ndarray
    vectors: np.ndarray
    terms: sparse.csr_matrix

    @classmethod
    def of(cls, numbers: np.ndarray, terms: sparse.csr_matrix | None = None) -> Self:
        """Features without vectors."""
        none = np.empty((len(numbers), 0), np.float32)
        return cls(numbers.astype(np.float32), none, sparse.csr_matrix(none) if terms is None else terms)


@dataclass(frozen=True)
class Recipe:
    """How a head learns."""

    inverse_penalty: float = 0.3
    networks: int = 3
    hidden_units: int = 48
    network_penalty: float = 1.0
    steps: int = 900
    """For each network, rounded up to whole epochs. Much later, they learn the stories by heart."""
    network_share: float = 0.4


class Head:
    """The mean of a logistic regression on all features and of small networks on the `numbers`."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays = dict(arrays)

    @classmethod
    def fit(
        cls, features: Features, targets: np.ndarray, weights: np.ndarray, classes: int, recipe: Recipe, seed: int
    ) -> Self:
        """Learn from weighted rows. A class without examples gets probability 0."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression
        from sklearn.neural_network import MLPClassifier

        seen = np.unique(targets)
        columns = np.eye(classes, dtype=np.float32)[seen]
        if len(seen) == 1:
            return cls({"columns": columns})
        dense = np.hstack([features.numbers, features.vectors])
        spread = dense.std(axis=0)
        head = cls({"mean": dense.mean(axis=0), "scale": np.where(spread > 1e-6, 1 / np.maximum(spread, 0.05), 0)})
        numbers, wide = head._inputs(features)
        batch_size, networks = min(128, len(targets)), []
        with warnings.catch_warnings(), step("Fitting the classifier", recipe.networks + 1) as advance:
            warnings.simplefilter("ignore", ConvergenceWarning)  # The networks stop early on purpose.
            linear = LogisticRegression(C=recipe.inverse_penalty, max_iter=300, tol=1e-3).fit(wide, targets, weights)
            advance(1)
            for member in range(recipe.networks):
                network = MLPClassifier(
                    (recipe.hidden_units,),
                    alpha=recipe.network_penalty,
                    batch_size=batch_size,
                    learning_rate_init=3e-3,
                    max_iter=math.ceil(recipe.steps * batch_size / len(targets)),
                    random_state=np.random.RandomState([seed % 2**32, member]),
                )
                networks.append(network.fit(numbers, targets, sample_weight=weights))
                advance(1)
        head.arrays |= {
            "linear": _with_bias(linear.coef_.T, linear.intercept_),
            "hidden": np.stack([_with_bias(each.coefs_[0], each.intercepts_[0]) for each in networks]),
            "output": np.stack([_with_bias(each.coefs_[1], each.intercepts_[1]) for each in networks]),
            "network_share": np.array([recipe.network_share]),
            "columns": columns,
        }
        return cls({name: np.ascontiguousarray(array, np.float32) for name, array in head.arrays.items()})

    def favour(self, factors: np.ndarray) -> None:
        """Multiply each class's odds from now on."""
        self.arrays["columns"] *= factors

    def probabilities(self, features: Features) -> np.ndarray:
        if len(self.arrays["columns"]) == 1:
            return np.repeat(self.arrays["columns"] > 0, len(features.numbers), axis=0).astype(float)
        numbers, wide = self._inputs(features)
        members = [
            _softmax(_apply(np.maximum(_apply(numbers, hidden), 0), output))
            for hidden, output in zip(self.arrays["hidden"], self.arrays["output"], strict=True)
        ]
        share = self.arrays["network_share"]
        mixed = share * np.mean(members, axis=0) + (1 - share) * _softmax(_apply(wide, self.arrays["linear"]))
        placed = mixed @ self.arrays["columns"]
        return placed / placed.sum(axis=1, keepdims=True)

    def _inputs(self, features: Features) -> tuple[np.ndarray, sparse.csr_matrix]:
        dense = (np.hstack([features.numbers, features.vectors]) - self.arrays["mean"]) * self.arrays["scale"]
        numbers, vectors = np.hsplit(dense.astype(np.float32), [features.numbers.shape[1]])
        scaled = np.hstack([numbers * _NUMBERS_SCALE, vectors * (_VECTORS_SCALE / max(vectors.shape[1], 1) ** 0.5)])
        return numbers, sparse.hstack([sparse.csr_matrix(scaled), features.terms], "csr")


def _with_bias(weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return np.vstack([weights, bias])


def _apply(inputs: np.ndarray | sparse.csr_matrix, layer: np.ndarray) -> np.ndarray:
    # In float64, so that the size of a batch cannot tip a close call.
    return inputs @ layer[:-1].astype(float) + layer[-1]


def _softmax(logits: np.ndarray) -> np.ndarray:
    """For two classes, scikit-learn keeps only the second's logit."""
    return softmax(np.hstack([0 * logits, logits]) if logits.shape[1] == 1 else logits, axis=1)
