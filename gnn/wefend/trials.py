"""The selector's reward: how much better a detector does after retraining with some weak labels added.

Only the last layer is retrained, by ridge regression, so that a trial is one small linear solve. For the linear
detectors that is the whole model.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, special

from gnn.wefend.classifier import Examples
from gnn.wefend.linear import PENALTY
from gnn.wefend.settings import WefendSettings

_RANK_SOFTNESS = 0.1


@dataclass(frozen=True)
class Trials:
    """A base detector as a Gaussian process, over the candidates and then the validation articles."""

    scores: np.ndarray
    covariance: np.ndarray
    """[candidates + validation, candidates]"""
    weak: np.ndarray
    """The candidates' targets, from -1 to 1."""
    truth: np.ndarray
    measure: str
    noise: np.ndarray

    @classmethod
    def around(
        cls,
        products: np.ndarray,
        scores: np.ndarray,
        weak: Examples,
        given: Examples,
        held_out: np.ndarray,
        settings: WefendSettings,
    ) -> "Trials":
        """`products` and `scores` cover the candidates and then the given examples, of which some were `held_out`."""
        size = len(weak)
        seen = size + np.flatnonzero(~held_out)
        others = np.append(np.arange(size), size + np.flatnonzero(held_out))
        kernel = products + 1
        root = linalg.cholesky(kernel[np.ix_(seen, seen)] + PENALTY * np.eye(len(seen), dtype=kernel.dtype), lower=True)
        explained = linalg.solve_triangular(root, kernel[np.ix_(seen, others)], lower=True)
        covariance = kernel[others, :size] - explained.T @ explained[:, :size]
        truth = given.targets[held_out] > 0.5
        noise = PENALTY / (settings.weak_weight * weak.sureness())
        return cls(scores[others], covariance, 2 * weak.targets - 1, truth, settings.reward, noise)

    def retrained(self, bag: np.ndarray, kept: np.ndarray) -> np.ndarray:
        """[plays, validation]: the scores after adding the candidates of `bag` that each row of `kept` marks."""
        size = len(self.weak)
        surprise = self.weak[bag] - self.scores[bag]
        among = self.covariance[np.ix_(bag, bag)] + np.diag(self.noise[bag])
        coefficients = np.zeros(kept.shape)
        for play, chosen in enumerate(map(np.flatnonzero, kept)):
            coefficients[play, chosen] = np.linalg.solve(among[chosen][:, chosen], surprise[chosen])
        return self.scores[size:] + coefficients @ self.covariance[size:, bag].T

    def rewards(self, bag: np.ndarray, kept: np.ndarray) -> np.ndarray:
        """Each play's gain over the base detector."""
        figures = self._figures(np.vstack([self.scores[len(self.weak) :], self.retrained(bag, kept)]))
        return figures[1:] - figures[0]

    def _figures(self, scores: np.ndarray) -> np.ndarray:
        if self.measure == "accuracy":
            return ((scores > 0) == self.truth).mean(axis=1)
        # A smooth AUC registers every small change, where accuracy moves only when an article changes sides.
        scores = scores / np.maximum(scores.std(axis=1, keepdims=True), 1e-9)
        gaps = scores[:, self.truth, None] - scores[:, None, ~self.truth]
        return special.expit(gaps / _RANK_SOFTNESS).sum(axis=(1, 2)) / max(gaps[0].size, 1)
