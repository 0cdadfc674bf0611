"""How alike two outlets are in one channel."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from analytics.sources.channels.channel import Channel

_SHARPNESS = 0.75
"""The RBF's gamma, in units of the mean squared distance between rated outlets."""
_MOST_DEVIATIONS = 3
_HEAVY_TAIL = 2
"""The skewness from which a column has one."""
_UNIT_QUANTILE = 0.1


@dataclass(frozen=True)
class Kernel:
    """An RBF kernel, centred on the rated outlets that have the channel.

    An outlet without the channel is given no similarity at all. After centring, that is also the mean of those
    with it, so an SVM cannot learn from the absence itself.
    """

    rows: np.ndarray
    """Which of the rated outlets have the channel."""
    rated: np.ndarray
    """Their scaled vectors."""
    scaling: np.ndarray
    """For each column: the unit of its logarithm or 0, its mean and its deviation. Empty if it needs none."""

    @classmethod
    def fit(cls, channel: Channel) -> Self:
        scaling = np.empty((0, 0), np.float32) if channel.comparable else _scaling(channel.vectors)
        return cls(channel.rows, _scaled(channel.vectors, scaling), scaling)

    @cached_property
    def spread(self) -> float:
        """The mean squared distance between rated outlets."""
        return 2 * float(self.rated.var(axis=0, dtype=float).sum())

    def among_rated(self, size: int) -> np.ndarray:
        """The similarities among all `size` rated outlets."""
        matrix = np.zeros((size, size), np.float32)
        matrix[np.ix_(self.rows, self.rows)] = self._centred(self._rbf(self.rated))
        return matrix

    def to_rated(self, vectors: np.ndarray) -> np.ndarray:
        """The similarity of each vector to each of `rows`."""
        return self._centred(self._rbf(_scaled(vectors, self.scaling)))

    def _rbf(self, scaled: np.ndarray) -> np.ndarray:
        values = scaled @ self.rated.T
        values -= np.einsum("ij,ij->i", scaled, scaled)[:, None] / 2
        values -= np.einsum("ij,ij->i", self.rated, self.rated) / 2
        values *= 2 * _SHARPNESS / self.spread
        return np.exp(values, out=values)

    def _centred(self, values: np.ndarray) -> np.ndarray:
        values -= self._means
        values -= values.mean(axis=1, keepdims=True)
        return values

    @cached_property
    def _means(self) -> np.ndarray:
        return self._rbf(self.rated).mean(axis=0)


def _scaling(vectors: np.ndarray) -> np.ndarray:
    """Columns with a heavy tail, such as counts of followers, are taken on a logarithmic scale."""
    values = np.ma.masked_invalid(vectors.astype(float))
    skew = (((values - values.mean(axis=0)) / values.std(axis=0)) ** 3).mean(axis=0).filled(0)
    units = np.zeros(vectors.shape[1])
    for column in np.flatnonzero((skew > _HEAVY_TAIL) & (values.min(axis=0).filled(-1) >= 0)):
        units[column] = np.quantile(vectors[vectors[:, column] > 0, column], _UNIT_QUANTILE, method="lower")
    values = np.ma.masked_invalid(_logged(vectors, units))
    means, deviations = values.mean(axis=0).filled(0), values.std(axis=0).filled(0)
    varies = deviations > 1e-6 * np.abs(means)
    return np.array([units, means, np.where(varies, deviations, np.inf)], np.float32)


def _logged(vectors: np.ndarray, units: np.ndarray) -> np.ndarray:
    values = vectors.astype(units.dtype)
    values[:, units > 0] = np.arcsinh(values[:, units > 0] / units[units > 0])
    return values


def _scaled(vectors: np.ndarray, scaling: np.ndarray) -> np.ndarray:
    if not scaling.size:
        return vectors
    units, means, deviations = scaling
    with np.errstate(invalid="ignore", over="ignore"):
        values = ((_logged(vectors, units) - means) / deviations).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
    values[np.isnan(values)] = 0
    return values
