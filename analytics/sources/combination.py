"""The paper's two ways from channels to one verdict: one SVM on them all, or a weighted vote of one SVM each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from analytics.sources import svm
from analytics.sources.kernel import Kernel
from analytics.sources.svm import Rated


@dataclass(frozen=True)
class Machine:
    """A calibrated SVM."""

    coefficients: np.ndarray
    calibration: np.ndarray
    out_of_fold: np.ndarray
    """Each rated outlet's probabilities, from the machine that has not seen it."""

    @classmethod
    def fit(cls, kernel: np.ndarray, rated: Rated, rows: np.ndarray, loss: str) -> Self:
        coefficients = svm.fit_svm(kernel, rated, rows, loss)
        decisions = svm.decide(kernel, coefficients, rated.folds)
        # Each class weighs within `rows` as it does among all, so that merely having the channel says nothing.
        having = np.bincount(rated.targets[rows], minlength=decisions.shape[1])
        stands_for = np.bincount(rated.targets) / np.maximum(having, 1)
        weights = (rated.weights(rated.balance) * stands_for[rated.targets])[rows]
        calibration = svm.fit_calibration(decisions[rows], rated.targets[rows], weights / weights.mean())
        return cls(coefficients, calibration, svm.calibrated(decisions, calibration))


@dataclass(frozen=True)
class Combination:
    """Some channels, joined by one strategy."""

    weights: dict[str, float]
    calibration: np.ndarray
    out_of_fold: np.ndarray
    coefficients: np.ndarray | None = None
    """Those of the concatenation's SVM. An ensemble has none of its own."""

    @property
    def strategy(self) -> str:
        return "ensemble" if self.coefficients is None else "concatenation"

    def loss(self, rated: Rated) -> float:
        """Out of fold. An ensemble pays for each member's calibration, which was fitted on the same outlets."""
        return rated.loss(self.out_of_fold) + (len(self.weights) if self.coefficients is None else 0)


class Workshop:
    """Fits one SVM for each channel, and then any combination of the channels."""

    def __init__(self, kernels: Mapping[str, Kernel], rated: Rated, loss: str) -> None:
        self._rated, self._loss = rated, loss
        self._rows = {name: kernel.rows for name, kernel in kernels.items()}
        self._matrices = {name: kernel.among_rated(len(rated.targets)) for name, kernel in kernels.items()}
        self.members = {name: Machine.fit(self._matrices[name], rated, self._rows[name], loss) for name in kernels}
        self._fitted: dict[tuple[tuple[str, ...], str], Combination] = {}

    def combine(self, names: tuple[str, ...], strategy: str) -> Combination:
        if (names, strategy) not in self._fitted:
            self._fitted[names, strategy] = (self._ensemble if strategy == "ensemble" else self._concatenation)(names)
        return self._fitted[names, strategy]

    def _concatenation(self, names: tuple[str, ...]) -> Combination:
        """A weighted sum of kernels joins the channels' feature maps end to end, with a gap for an absent one."""
        matrices = [self._matrices[name] for name in names]
        weights = svm.kernel_weights(matrices, self._rated).tolist()
        joined = np.zeros_like(matrices[0])
        for weight, matrix in zip(weights, matrices, strict=True):
            joined += weight * matrix
        machine = Machine.fit(joined, self._rated, np.arange(len(joined)), self._loss)
        named = dict(zip(names, weights, strict=True))
        return Combination(named, machine.calibration, machine.out_of_fold, machine.coefficients)

    def _ensemble(self, names: tuple[str, ...]) -> Combination:
        """A mean of probabilities is too timid, so its logarithm is calibrated once more."""
        rated = self._rated
        probabilities = np.stack([self.members[name].out_of_fold for name in names], axis=1)
        present = np.column_stack([np.isin(np.arange(len(probabilities)), self._rows[name]) for name in names])
        weights = svm.vote_weights(probabilities, present, rated)
        votes = votes_of(probabilities, present, weights)
        calibration = svm.fit_calibration(votes, rated.targets, rated.weights(rated.balance))
        named = dict(zip(names, weights.tolist(), strict=True))
        return Combination(named, calibration, svm.calibrated(votes, calibration))


def votes_of(probabilities: np.ndarray, present: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """An ensemble's decision values: the centred logarithms of its members' weighted mean."""
    logs = np.log(svm.pooled(probabilities, present, weights))
    return logs - logs.mean(axis=1, keepdims=True)
