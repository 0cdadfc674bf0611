"""Gaussian-process regression onto the classes, over a weighted sum of the views' kernels.

A score is a sum over labelled articles and over terms, so it splits exactly by story and by kind of evidence.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from analytics.detection.blend.kernels import Centring, invert, take, term, weigh_terms
from analytics.detection.blend.views import Views

ANCHORS = 1_200
"""How many of the labelled articles, which come shuffled, fix the centring and the terms' weights."""
_PART = 5_000
"""Solving is cubic, so more labels than this are solved in parts whose scores are averaged."""
_CELLS_AT_ONCE = 2_000_000


@dataclass
class Process:
    labelled: Views
    centring: Centring
    offsets: Views
    weights: dict[str, float]
    noise: float

    @classmethod
    def fit(cls, labelled: Views, targets: np.ndarray) -> "Process":
        """`targets` is [labelled, classes], one-hot less the classes' shares."""
        sample = take(labelled, slice(ANCHORS))
        centring = Centring.fit(sample)
        offsets = centring.offsets(labelled)
        sampled = take(offsets, slice(ANCHORS))
        weights, noise = weigh_terms(centring.kernels(sample, sampled, sample, sampled), targets[:ANCHORS])
        return cls(labelled, centring, offsets, weights, noise)

    def solve(self, targets: np.ndarray, foldings: Sequence[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
        """Each labelled article's coefficients, and its scores under each folding when its fold is left out.

        The coefficients are [labelled, folds + 1, classes]: without each fold of the first folding, then with all.
        """
        parts = np.array_split(np.arange(len(targets)), -(-len(targets) // _PART))
        coefficients = np.zeros((len(targets), foldings[0].max() + 2, targets.shape[1]), np.float32)
        held_out = [np.zeros_like(targets) for _ in foldings]
        for part in parts:
            views = take(self.labelled, part)
            kernel = np.concatenate([sum(terms.values()) for _, terms in self.terms(views, part)])
            kernel[np.diag_indices(len(part))] += self.noise
            inverse, _ = invert(kernel)
            solved = inverse @ targets[part]
            coefficients[part] = solved[:, None] / len(parts)
            for at, folds in enumerate(foldings):
                for fold in np.unique(folds[part]):
                    # Leaving rows out needs no new solve, only their block of the inverse.
                    rows = np.flatnonzero(folds[part] == fold)
                    errors = linalg.solve(inverse[np.ix_(rows, rows)], solved[rows], assume_a="pos")
                    held_out[at][part[rows]] = targets[part[rows]] - errors
                    if at == 0:
                        without = solved - inverse[:, rows] @ errors
                        without[rows] = 0
                        coefficients[part, fold] = without / len(parts)
        return coefficients, held_out

    def terms(
        self, views: Views, among: np.ndarray | slice = slice(None)
    ) -> Iterator[tuple[slice, dict[str, np.ndarray]]]:
        """For each batch of these articles, its rows and each term's weighted likeness to the labelled ones."""
        labelled, labelled_offsets = take(self.labelled, among), take(self.offsets, among)
        size, batch = views["users"].shape[0], max(1, _CELLS_AT_ONCE // labelled["users"].shape[0])
        for start in range(0, size, batch):
            rows = slice(start, min(start + batch, size))
            asked = take(views, rows)
            kernels = self.centring.kernels(asked, self.centring.offsets(asked), labelled, labelled_offsets)
            yield rows, {name: weight * term(name, kernels) for name, weight in self.weights.items()}
