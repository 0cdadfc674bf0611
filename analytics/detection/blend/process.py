"""The labelled articles, and any article's likeness to them: the covariance of a Gaussian process."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from analytics.detection.blend.kernels import Centring, take, term
from analytics.detection.blend.matrices import Views

ANCHORS = 1_200
"""How many of the labelled articles, which come shuffled, fix the centring and the terms' weights."""
_PART = 5_000
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Process:
    labelled: Views
    centring: Centring
    offsets: Views

    @classmethod
    def over(cls, labelled: Views) -> "Process":
        centring = Centring.fit(take(labelled, slice(ANCHORS)))
        return cls(labelled, centring, centring.offsets(labelled))

    def parts(self) -> list[np.ndarray]:
        """Solving is cubic, so many labels are solved in parts whose scores are averaged."""
        size = self.labelled["users"].shape[0]
        return np.array_split(np.arange(size), math.ceil(size / _PART))

    def anchor_kernels(self) -> dict[str, np.ndarray]:
        anchors = take(self.labelled, slice(ANCHORS)), take(self.offsets, slice(ANCHORS))
        return self.centring.kernels(*anchors, *anchors)

    def covariance(self, weights: dict[str, float], part: np.ndarray) -> np.ndarray:
        """[part, part]: the weighted sum of the terms."""
        among, blocks = (take(self.labelled, part), take(self.offsets, part)), []
        for rows in _batches(len(part), len(part)):
            kernels = self.centring.kernels(take(among[0], rows), take(among[1], rows), *among)
            blocks.append(sum(_terms(weights, kernels).values()))
        return np.concatenate(blocks)

    def terms(self, weights: dict[str, float], views: Views) -> Iterator[tuple[slice, dict[str, np.ndarray]]]:
        """For each batch of these articles, its rows and each term's weighted likeness to the labelled ones."""
        # Held by column, a sparse view need not be transposed for each batch.
        labelled = {name: view.tocsc() if sparse.issparse(view) else view for name, view in self.labelled.items()}
        for rows in _batches(views["users"].shape[0], labelled["users"].shape[0]):
            yield rows, _terms(weights, self.centring.kernels(take(views, rows), None, labelled, self.offsets))


def _batches(size: int, labelled: int) -> list[slice]:
    batch = max(1, _CELLS_AT_ONCE // labelled)
    return [slice(start, start + batch) for start in range(0, size, batch)]


def _terms(weights: dict[str, float], kernels: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name: weight * term(name, kernels) for name, weight in weights.items()}
